// The page as a whole: it makes its parts follow the address, and hands keys to them.
/* global Address, Cells, DetailView, Graphs, TableView, byId, count, exactMatch, findMatches,
   loadProfile, plural, showOrigin, showTitle */

/** A number from the address, or -1 unless it is below the limit. */
function indexFrom(/** @type {string} */ text, /** @type {number} */ limit) {
  return /^\d+$/.test(text) && Number(text) < limit ? Number(text) : -1;
}

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.address = new Address(() => this.show());
    this.table = profile.main;
    this.row = -1;
    this.showsFlame = false;
    /**
     * By row of `table`; null while nothing is searched for.
     * @type {Uint8Array|null}
     */
    this.matching = null;
    this.searchedFor = '';
    this.cells = new Cells(profile, row => this.address.with(this.opening(row)));
    this.tableView = new TableView(this);
    this.detail = new DetailView(this);
    this.graphs = new Graphs(this);
    this.setUpControls();
    showOrigin(profile);
    this.show();
    this.focusView();
  }

  get state() {
    return this.address.state;
  }

  setUpControls() {
    const {packed: {classes}, tables, compares, hasStacks} = this.profile;
    document.body.classList.toggle('compares', compares);
    byId('class').append(...classes.map(({label}, i) => new Option(label, i ? String(i) : '')));
    byId('class').hidden = classes.length < 2;
    byId('group').append(...tables.map(({kind}, i) => new Option(kind, i ? kind : '')));
    byId('grouping').hidden = tables.length < 2;
    /** @type {HTMLElement} */ (byId('tab-flame').parentElement).hidden = !hasStacks;
    addEventListener('keydown', event => this.onKey(event));
    byId('search').addEventListener('input', () => this.search(byId('search').value));
    byId('class').addEventListener('change', () => this.go({class: byId('class').value}));
    byId('group').addEventListener('change',
      () => this.go({group: byId('group').value, row: '', search: '', callers: '', callees: ''}));
    byId('theme').addEventListener('click', () => this.switchTheme());
    byId('ask-help').addEventListener('click', () => this.showHelp());
  }

  /**
   * The changes that select a row of the present table.
   * @param {number} row
   */
  selecting(row) {
    return {row: String(row), callers: '', callees: ''};
  }

  /**
   * The changes that lead to a row of the first table from anywhere.
   * @param {number} row
   */
  opening(row) {
    const search = this.table === this.profile.main ? this.state.search : '';
    return {...this.selecting(row), view: '', group: '', search};
  }

  /**
   * A step that Back undoes.
   * @param {Partial<State>} changes
   */
  go(changes) {
    this.address.push(changes);
    this.show();
  }

  /**
   * A step too small for the history.
   * @param {Partial<State>} changes
   */
  amend(changes) {
    this.address.amend(changes);
    this.show();
  }

  /**
   * Starting or ending a search is a step of its own, but each further letter is not.
   * @param {string} search
   */
  search(search) {
    if (Boolean(search) === Boolean(this.state.search)) this.amend({search});
    else this.go({search});
  }

  /** Works out what the address means for this profile. */
  followAddress() {
    const {profile, state} = this;
    profile.chosenClass = Math.max(indexFrom(state.class, profile.packed.classes.length), 0);
    this.showsFlame = state.view === 'flame' && profile.hasStacks;
    const grouping = profile.tables.find(({kind}) => kind === state.group);
    this.table = (!this.showsFlame && grouping) || profile.main;
    const searchedFor = `${this.table.kind} ${state.search}`;
    if (searchedFor !== this.searchedFor) this.matching = findMatches(this.table, state.search);
    this.searchedFor = searchedFor;
  }

  show() {
    this.followAddress();
    const {profile, state, showsFlame} = this;
    byId('table-view').hidden = showsFlame;
    byId('flame-view').hidden = !showsFlame;
    byId('tooltip').hidden = true;
    byId('class').value = profile.chosenClass ? String(profile.chosenClass) : '';
    byId('group').value = this.table === profile.main ? '' : this.table.kind;
    if (byId('search').value !== state.search) byId('search').value = state.search;
    showTitle(profile);
    if (showsFlame) this.graphs.showWhole();
    else this.showTable();
    for (const [id, view] of [['tab-table', ''], ['tab-flame', 'flame']]) {
      byId(id).setAttribute('href', this.address.with({view}));
      if (showsFlame === Boolean(view)) byId(id).setAttribute('aria-current', 'page');
      else byId(id).removeAttribute('aria-current');
    }
    byId('status').textContent = this.status();
  }

  showTable() {
    const {tableView, table, profile} = this;
    const before = this.row;
    tableView.update();
    this.row = indexFrom(this.state.row, table.names.length);
    if (this.row < 0 && tableView.rows.length) {
      // The first row depends on the sort, so the address must name it for Back to find it again.
      this.row = tableView.rows[0];
      this.address.amend({row: String(this.row)});
    }
    if (this.row !== before) tableView.reveal();
    tableView.draw();
    this.detail.update();
    const hasGraphs = profile.hasStacks && table === profile.main && this.row >= 0;
    this.graphs.showAround(hasGraphs ? this.row : null);
  }

  status() {
    const all = plural(this.table.listed.length, this.table.kind);
    if (!this.matching) return all;
    if (this.showsFlame) return this.graphs.describeMatches();
    return `${count(this.tableView.rows.length)} of ${all} match`;
  }

  focusView() {
    (this.showsFlame ? byId('whole-flame') : byId('table')).focus({preventScroll: true});
  }

  switchTheme() {
    document.documentElement.classList.toggle('dark');
    this.show();
  }

  showHelp() {
    /** @type {HTMLDialogElement} */ (document.getElementById('help')).showModal();
  }

  /** @param {KeyboardEvent} event */
  onSearchKey(event) {
    if (event.key === 'Escape') {
      this.search('');
    } else if (event.key === 'Enter' && this.showsFlame) {
      return this.graphs.stepThroughMatches(event.shiftKey ? -1 : 1);
    } else if (event.key === 'Enter') {
      const {rows} = this.tableView;
      const exact = exactMatch(this.table, rows, this.state.search);
      if (rows.length) this.go(this.selecting(exact === undefined ? rows[0] : exact));
    } else if (event.key !== 'ArrowDown') {
      return;
    }
    event.preventDefault();
    this.focusView();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.defaultPrevented || event.ctrlKey || event.altKey || event.metaKey) return;
    if (target === byId('search')) return this.onSearchKey(event);
    if (target.closest('select, textarea, dialog')) return;
    const showView = (/** @type {string} */ view) => {
      this.go({view});
      this.focusView();
    };
    const action = new Map(Object.entries({
      '/': () => byId('search').select(),
      '?': () => this.showHelp(),
      1: () => showView(''),
      2: () => showView('flame'),
      i: () => this.showsFlame && this.graphs.invert(),
      c: () => !this.showsFlame && this.detail.copy(false),
      m: () => !this.showsFlame && this.detail.copy(true),
      t: () => this.switchTheme(),
    })).get(event.key);
    if (action) {
      event.preventDefault();
      if (event.key === '/') byId('search').focus();
      action();
    } else if (!this.showsFlame) {
      this.tableView.onKey(event);
    } else if (event.key.startsWith('Arrow') || event.key === 'Escape') {
      this.focusView();
      this.graphs.flames.zoom.onKey(event);
    }
  }
}

async function start() {
  let profile;
  try {
    profile = await loadProfile(byId('data').textContent || '');
  } catch (unreadable) {
    byId('trouble').textContent = 'DecompressionStream' in window
      ? 'This profile cannot be read. The file was probably cut short on its way, and must be ' +
        'sent again.'
      : 'This browser is too old to unpack the profile. Open the file in a newer one.';
    return;
  }
  byId('trouble').hidden = true;
  byId('page').hidden = false;
  new Page(profile);
  document.body.dataset.ready = String(Math.round(performance.now()));
}

document.documentElement.classList.toggle('dark',
  matchMedia('(prefers-color-scheme: dark)').matches);
byId('trouble').textContent = 'Loading…';
addEventListener('DOMContentLoaded', start);
