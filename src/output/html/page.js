// The page as a whole: it makes its parts follow the address, and hands keys to them.
/* exported page */
/* global Address, Cells, DetailView, Graphs, Part, Strip, TableView, Times, byId, count,
   exactMatch, findMatches, loadProfile, plural, showLegend, showNotices, showOrigin, showTitle,
   withOnlyMyCode */

/** What a new selection starts without. */
const AFRESH = {line: '', callers: '', callees: ''};

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    /** What the command asked for. */
    this.first = profile;
    /**
     * The same with only the user's code, once that has been asked for.
     * @type {Profile|null}
     */
    this.mine = null;
    /** The one of these two that is chosen, and the part of it that is shown. */
    this.all = this.profile = profile;
    this.showsMyCode = false;
    /** @type {Times|null} */
    this.times = null;
    /** @type {Stretch|null} */
    this.stretch = null;
    this.thread = -1;
    /** It changes whenever any figure may have. */
    this.figuresKey = '';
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
    /** What is wrong with the search's pattern. */
    this.defect = '';
    this.cells = new Cells(this, row => this.address.with(this.opening(row)));
    this.tableView = new TableView(this);
    this.detail = new DetailView(this);
    this.graphs = new Graphs(this);
    this.strip = new Strip(this);
    this.setUpControls();
    showOrigin(profile);
    this.show();
    this.focusView();
  }

  get state() {
    return this.address.state;
  }

  setUpControls() {
    const {packed: {classes, myCode}, compares, hasStacks} = this.first;
    document.body.classList.toggle('compares', compares);
    byId('class').append(...classes.map((each, i) => new Option(each.label, this.classKey(i))));
    byId('class').hidden = classes.length < 2;
    /** @type {HTMLElement} */ (byId('tab-flame').parentElement).hidden = !hasStacks;
    const lacksView = myCode === 'view' && !document.querySelector('.my-code-data');
    byId('mine-switch').hidden = !myCode || lacksView;
    byId('mine').disabled = myCode === 'given' || myCode === 'large';
    if (myCode === 'given') byId('mine-switch').title = 'The page was made with --my-code';
    if (myCode === 'large') byId('mine-switch').title = 'For so large a profile, give --my-code';
    addEventListener('keydown', event => this.onKey(event));
    byId('search').addEventListener('input', () => this.search(byId('search').value));
    byId('class').addEventListener('change', () => this.go({class: byId('class').value}));
    byId('mine').addEventListener('change', () => this.switchMyCode());
    byId('group').addEventListener('change',
      () => this.go({...AFRESH, group: byId('group').value, row: '', in: '', search: ''}));
    byId('theme').addEventListener('click', () => this.switchTheme());
    byId('ask-help').addEventListener('click', () => this.showHelp());
  }

  /**
   * What stands for a class in the address. Two events may have one name.
   * @param {number} index
   */
  classKey(index) {
    const {classes} = this.first.packed;
    const {label} = classes[index];
    const before = classes.slice(0, index).filter(other => other.label === label).length;
    return !index ? '' : before ? `${label} ${before + 1}` : label;
  }

  /**
   * The changes that select a row of a table.
   * @param {number} row
   */
  selecting(row, table = this.table) {
    return {...table.addressOf(row), ...AFRESH};
  }

  /**
   * The changes that lead to a row of the first table from anywhere.
   * @param {number} row
   */
  opening(row) {
    const {main} = this.profile;
    const search = this.table === main ? this.state.search : '';
    return {...this.selecting(row, main), view: '', group: '', search};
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

  get offersMyCode() {
    return !byId('mine-switch').hidden && !byId('mine').disabled;
  }

  switchMyCode() {
    if (this.offersMyCode) this.go({mine: this.state.mine ? '' : '1'});
  }

  /** Null while it is being unpacked. */
  myCode() {
    if (this.first.packed.myCode === 'places') this.mine = this.mine || withOnlyMyCode(this.first);
    if (!this.mine) {
      loadProfile('my-code-data').then(mine => {
        this.mine = mine;
        this.show();
      });
    }
    return this.mine;
  }

  /** Works out which samples and frames the address asks for. */
  chooseProfile() {
    const {state, first} = this;
    const all = this.all = (state.mine && this.offersMyCode && this.myCode()) || first;
    const {threads, packed: {stacks: {times}}} = all;
    const options = Array.from(byId('class').children, option => option.getAttribute('value'));
    all.chosenClass = Math.max(options.indexOf(state.class), 0);
    this.showsMyCode = all !== first;
    this.times = times ? new Times(times) : null;
    const stretch = this.stretch = this.times && this.times.parse(state.time);
    const thread = this.thread = times && threads ? threads.table.names.indexOf(state.thread) : -1;
    const key = [this.showsMyCode, all.chosenClass, stretch, thread].join();
    showNotices(this);
    if (key === this.figuresKey) return;
    this.figuresKey = key;
    const isWhole = !stretch && thread < 0 && !(all !== first && first.packed.myCode === 'places');
    this.profile = isWhole ? all : new Part(all, (origin, portion) =>
      (!threads || thread < 0 || threads.ofOrigins[origin] === thread) && (!times || !stretch ||
        (times.slices[portion] >= stretch[0] && times.slices[portion] < stretch[1])), !!stretch);
    byId('group').replaceChildren(
      ...all.tables.map(({id}, i) => new Option(id, i ? id : '')));
    byId('grouping').hidden = all.tables.length < 2;
  }

  /** Works out what the address means for this profile. */
  followAddress() {
    this.chooseProfile();
    const {profile, state} = this;
    this.showsFlame = state.view === 'flame' && profile.hasStacks;
    const grouping = profile.tables.find(({id}) => id === state.group);
    this.table = (!this.showsFlame && grouping) || profile.main;
    const searchedFor = `${this.showsMyCode} ${this.table.id} ${state.search}`;
    if (searchedFor === this.searchedFor) return;
    this.searchedFor = searchedFor;
    this.defect = '';
    try {
      this.matching = findMatches(this.table, state.search.replace(/ #\d+$/, ''));
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      // It may be half typed, so the rows stay.
      this.matching = null;
      this.defect = error.message;
    }
  }

  show() {
    this.followAddress();
    const {profile, state, showsFlame} = this;
    byId('table-view').hidden = showsFlame;
    byId('flame-view').hidden = !showsFlame;
    document.body.classList.toggle('shows-flame', showsFlame);
    byId('tooltip').hidden = true;
    byId('class').value = this.classKey(profile.chosenClass);
    byId('mine').checked = this.showsMyCode || profile.packed.myCode === 'given';
    byId('group').value = this.table === profile.main ? '' : this.table.id;
    if (byId('search').value !== state.search) byId('search').value = state.search;
    byId('search').setAttribute('aria-invalid', String(this.defect !== ''));
    showTitle(this);
    if (showsFlame) this.graphs.showWhole();
    else this.showTable();
    this.strip.update();
    for (const [id, view] of [['tab-table', ''], ['tab-flame', 'flame']]) {
      byId(id).setAttribute('href', this.address.with({view}));
      if (showsFlame === Boolean(view)) byId(id).setAttribute('aria-current', 'page');
      else byId(id).removeAttribute('aria-current');
    }
    byId('status').textContent = this.status();
    byId('status').classList.toggle('warning', this.defect !== '');
    showLegend(this);
  }

  showTable() {
    const {tableView, table, profile, state} = this;
    const before = this.row;
    const isListedAnew = tableView.update();
    // Until the user chooses a row, the first one stands in, whichever that is.
    const named = table.rowAt(state);
    this.row = named >= 0 || !tableView.rows.length ? named : tableView.rows[0];
    if (this.row !== before || isListedAnew) tableView.reveal();
    tableView.draw();
    this.detail.update();
    const isMissing = state.row !== '' && named < 0;
    Object.assign(byId('missing'), {hidden: !isMissing,
      textContent: `Not among these samples: ${state.row}`});
    const hasGraphs = profile.hasStacks && table === profile.main && this.row >= 0;
    this.graphs.showAround(hasGraphs ? this.row : null);
  }

  status() {
    const all = plural(this.table.listed.length, this.table.kind);
    if (!this.matching) return this.defect || all;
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
    } else if (event.key === 'Enter' && this.defect) {
      return;
    } else if (event.key === 'Enter' && this.showsFlame) {
      return this.graphs.stepThroughMatches(event.shiftKey ? -1 : 1);
    } else if (event.key === 'Enter') {
      const {rows} = this.tableView;
      const exact = exactMatch(this.table, rows, this.state.search);
      if (rows.length) this.go(this.selecting(exact === undefined ? rows[0] : exact));
      this.tableView.bringIntoWindow();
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
    if (target.closest('select, textarea, dialog, #stretch')) return;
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
      o: () => this.switchMyCode(),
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

/**
 * For the browser's console.
 * @type {Page|null}
 */
let page = null;

async function start() {
  let profile;
  try {
    profile = await loadProfile('data');
  } catch (unreadable) {
    byId('trouble').textContent = 'DecompressionStream' in window
      ? 'This profile cannot be read. The file was probably cut short on its way, and must be ' +
        'sent again.'
      : 'This browser is too old to unpack the profile. Open the file in a newer one.';
    return;
  }
  byId('trouble').hidden = true;
  byId('page').hidden = false;
  page = new Page(profile);
  document.body.dataset.ready = String(Math.round(performance.now()));
}

document.documentElement.classList.toggle('dark',
  matchMedia('(prefers-color-scheme: dark)').matches);
byId('trouble').textContent = 'Loading…';
addEventListener('DOMContentLoaded', start);
