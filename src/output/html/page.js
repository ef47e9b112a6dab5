
// The page: the table of symbols, the selected one's callers and callees, and the flame graph.
// What is shown lives in the address, so links and the browser's history work. Names only ever
// reach the document as text nodes.
/* global Flame, loadProfile, nameHue */

const ROW_HEIGHT = 26;
const MOST_LINKS = 500;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {...(Node|string)} children */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const percent = (/** @type {number} */ share) => share > 0 && share < 0.00005 ? '<0.01%' : `${(100 * share).toFixed(2)}%`;
const points = (/** @type {number} */ change) => `${change <= -0.00005 ? '−' : '+'}${Math.abs(100 * change).toFixed(2)}`;
const count = (/** @type {number} */ samples) => samples.toLocaleString('en');
const baseName = (/** @type {string} */ path) => path.slice(path.lastIndexOf('/') + 1);
const change = (/** @type {Figure} */ figure) => figure.share - figure.baseShare;

/** @param {Figure} figure @param {boolean} isOwn */
function figureCell(figure, isOwn, prefix = '') {
  const bar = element('i', '');
  bar.style.backgroundSize = `${100 * Math.min(Math.max(figure.share, 0), 1)}% 100%`;
  return element('span', isOwn ? 'figure own' : 'figure', element('small', '', prefix + count(figure.samples)), element('span', '', percent(figure.share)), bar);
}

/** @param {Figure} figure @param {boolean} marked */
function changeCell(figure, marked) {
  const direction = Math.abs(change(figure)) < 0.00005 ? 'faint' : change(figure) > 0 ? 'grew' : 'shrank';
  const cell = element('span', `number ${direction}${marked ? ' marked' : ''}`, points(change(figure)) + (marked ? '*' : '\u00a0'));
  cell.title = `was ${percent(figure.baseShare)} (${count(figure.baseSamples)} samples)${marked ? '; beyond sampling noise' : ''}`;
  return cell;
}

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.state = {view: '', symbol: -1, class: -1, invert: false};
    this.sort = {key: profile.compares ? 'Change' : 'Self', descending: true};
    // A comparison shows the change in own samples, or in totals once those are sorted by.
    this.comparesTotals = false;
    /** @type {number[]} */
    this.listed = [];
    /** @type {Uint8Array|null} by row */
    this.matching = null;
    this.largestChange = 0;
    this.wholeFlameKey = '';
    /** @type {FlameHost} */
    const host = {
      colour: node => this.colour(node.row, node.figure),
      label: node => node.row === null ? 'all' : profile.name(node.row),
      matches: node => this.matching && node.row !== null && this.matching[node.row] === 1,
      point: (node, x, y) => this.showTooltip(node, x, y),
      open: node => node.row !== null && node.row >= 0 && this.go({view: '', symbol: node.row}),
    };
    this.flames = ['callers-flame', 'callees-flame', 'whole-flame'].map(
      (id, index) => new Flame(/** @type {HTMLCanvasElement} */ (document.getElementById(id)), index === 0, host));
    document.body.classList.toggle('compares', profile.compares);
    document.body.classList.toggle('no-stacks', !profile.stackCount);
    byId('class').append(...profile.packed.columns.slice(0, profile.packed.classCount).map(([label], i) => new Option(label, String(i))));
    byId('class').hidden = profile.packed.classCount < 2;
    byId('about').textContent = [profile.packed.machine, `opreport-like ${profile.packed.command}`].filter(Boolean).join(' · ');
    this.listen();
    this.followAddress();
  }

  listen() {
    addEventListener('hashchange', () => this.followAddress());
    addEventListener('keydown', event => this.onKey(event));
    new ResizeObserver(() => this.drawRows()).observe(byId('table'));
    byId('table').addEventListener('scroll', () => this.drawRows());
    byId('table').addEventListener('keydown', event => this.onTableKey(event));
    byId('search').addEventListener('input', () => this.search());
    byId('class').addEventListener('change', () => this.go({class: Number(byId('class').value)}));
    byId('invert').addEventListener('change', () => this.go({invert: byId('invert').checked}));
    byId('reset').addEventListener('click', () => this.flames[2].zoom(this.flames[2].root));
    byId('theme').addEventListener('click', () => this.switchTheme());
  }

  /** @param {Partial<Page['state']>} changes */
  address(changes) {
    const {view, symbol, class: chosen, invert} = {...this.state, ...changes};
    const parts = [view && `view=${view}`, `symbol=${symbol}`, chosen > 0 && `class=${chosen}`, invert && 'invert=1'];
    return `#${parts.filter(Boolean).join('&')}`;
  }

  /** @param {Partial<Page['state']>} changes */
  go(changes, remember = true) {
    if (remember) location.assign(this.address(changes));
    else location.replace(this.address(changes));
    this.followAddress();
  }

  followAddress() {
    const {profile} = this;
    const asked = new URLSearchParams(location.hash.slice(1));
    const index = (/** @type {string} */ key, /** @type {number} */ limit) => /^\d+$/.test(asked.get(key) || '') && Number(asked.get(key)) < limit ? Number(asked.get(key)) : -1;
    const before = this.state;
    const state = this.state = {
      view: asked.get('view') === 'flame' && profile.stackCount ? 'flame' : '',
      symbol: index('symbol', profile.rowCount),
      class: Math.max(index('class', profile.packed.classCount), 0),
      invert: asked.has('invert'),
    };
    if (state.class !== before.class) this.chooseClass();
    if (state.symbol < 0 && this.listed.length) state.symbol = this.listed[0];
    byId('symbols-view').hidden = state.view !== '';
    byId('flame-view').hidden = state.view === '';
    for (const [id, view] of [['tab-symbols', ''], ['tab-flame', 'flame']]) {
      byId(id).setAttribute('href', this.address({view}));
      if (view === state.view) byId(id).setAttribute('aria-current', 'page');
      else byId(id).removeAttribute('aria-current');
    }
    byId('invert').checked = state.invert;
    byId('tooltip').hidden = true;
    if (state.view) this.showWholeFlame();
    else if (JSON.stringify(state) !== JSON.stringify(before)) this.showSymbol();
    this.showStatus();
  }

  chooseClass() {
    const {profile} = this;
    profile.chosenClass = this.state.class;
    byId('class').value = String(this.state.class);
    const total = profile.figure(profile.packed.totals, 0);
    const base = profile.compares ? ` against ${count(total.baseSamples)}` : '';
    document.title = byId('title').textContent = `${profile.packed.columns[this.state.class][0]} · ${count(total.samples)} samples${base}`;
    this.largestChange = 0.001;
    for (const row of profile.compares ? profile.packed.shown : []) {
      this.largestChange = Math.max(this.largestChange, Math.abs(change(profile.rowFigure(row, true))));
    }
    this.listRows();
  }

  /**
   * In a comparison red grew and blue shrank.
   * @param {number|null} row @param {Figure} figure
   */
  colour(row, figure) {
    const dark = document.documentElement.classList.contains('dark');
    if (row === null || row < 0) return dark ? '#39414d' : '#d9dde4';
    if (!this.profile.compares) return `oklch(${dark ? '47% 0.085' : '86% 0.085'} ${nameHue(this.profile.image(row), this.profile.name(row))})`;
    const strength = Math.sqrt(Math.min(Math.abs(change(figure)) / this.largestChange, 1));
    return `hsl(${change(figure) > 0 ? 4 : 216} ${(dark ? 62 : 88) * strength}% ${dark ? 27 + 15 * strength : 89 - 21 * strength}%)`;
  }

  /** @param {number} row */
  chit(row) {
    const chit = element('span', 'chit');
    chit.style.background = this.colour(row, this.profile.rowFigure(row, this.comparesTotals));
    return chit;
  }

  /** @param {number} row */
  place(row) {
    const [image, app] = [this.profile.image(row), this.profile.app(row)];
    return baseName(image) + (app === image ? '' : ` in ${baseName(app)}`);
  }

  /** @returns {Record<string, (row: number) => number|string>} each column's key for sorting */
  columns() {
    const {profile} = this;
    const compared = (/** @type {number} */ row) => profile.rowFigure(row, this.comparesTotals);
    return {
      Total: row => profile.rowFigure(row, true).share,
      Self: row => profile.rowFigure(row, false).share,
      ...(profile.compares ? {Before: row => compared(row).baseShare, Change: row => Math.abs(change(compared(row)))} : {}),
      Symbol: row => profile.name(row),
      Image: row => this.place(row),
    };
  }

  listRows() {
    const columns = this.columns();
    const {key, descending} = this.sort;
    const rows = this.profile.packed.shown.filter(row => !this.matching || this.matching[row]);
    this.listed = rows.map(row => ({row, key: columns[key](row)}))
      .sort((a, b) => a.key === b.key ? 0 : (a.key < b.key) === descending ? 1 : -1).map(item => item.row);
    byId('table-head').replaceChildren(...Object.keys(columns).map(name => {
      const button = element('button', '', name);
      const cell = element('span', name === 'Symbol' || name === 'Image' ? '' : 'number', button);
      cell.setAttribute('role', 'columnheader');
      if (name === key) cell.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
      if (name === 'Before' || name === 'Change') button.title = this.comparesTotals ? 'Of the total; sort by Self for that' : 'Of self; sort by Total for that';
      button.id = `sort-${name.toLowerCase()}`;
      button.addEventListener('click', () => this.sortBy(name));
      return cell;
    }));
    byId('table').setAttribute('aria-rowcount', String(this.listed.length + 1));
    byId('table-body').style.height = `${this.listed.length * ROW_HEIGHT}px`;
    this.drawRows();
  }

  /** @param {string} key */
  sortBy(key) {
    this.sort = {key, descending: key === this.sort.key ? !this.sort.descending : key !== 'Symbol' && key !== 'Image'};
    if (key === 'Total' || key === 'Self') this.comparesTotals = key === 'Total';
    byId('table').scrollTop = 0;
    this.listRows();
    byId(`sort-${key.toLowerCase()}`).focus();
  }

  /** @param {number} row @param {number} index */
  tableRow(row, index) {
    const {profile} = this;
    const compared = profile.rowFigure(row, this.comparesTotals);
    const cells = [
      figureCell(profile.rowFigure(row, true), false, profile.isUpperBound(row) ? '~' : ''),
      figureCell(profile.rowFigure(row, false), true),
      ...(profile.compares ? [element('span', 'number faint', percent(compared.baseShare)), changeCell(compared, profile.isMarked(row, this.comparesTotals))] : []),
      Object.assign(element('span', 'name', this.chit(row), profile.name(row)), {title: profile.name(row)}),
      Object.assign(element('span', 'faint', this.place(row)), {title: profile.image(row)}),
    ];
    cells.forEach(cell => cell.setAttribute('role', 'gridcell'));
    const line = element('div', index % 2 ? 'row odd' : 'row', ...cells);
    line.id = `row-${row}`;
    line.style.top = `${index * ROW_HEIGHT}px`;
    line.setAttribute('role', 'row');
    line.setAttribute('aria-rowindex', String(index + 2));
    line.setAttribute('aria-selected', String(row === this.state.symbol));
    line.addEventListener('click', () => this.go({symbol: row}));
    return line;
  }

  /** Only the rows in sight exist. */
  drawRows() {
    const {scrollTop, clientHeight} = byId('table');
    const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - 8, 0);
    const rows = this.listed.slice(first, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + 8);
    byId('table-body').replaceChildren(...rows.map((row, i) => this.tableRow(row, first + i)));
  }

  /** @param {number} side */
  links(side) {
    const {profile} = this;
    const lines = profile.calls(this.state.symbol, side);
    const items = lines.slice(0, MOST_LINKS).map(({row, figure}) => {
      const name = row < 0 ? element('span', 'name', '[self]') : element('a', 'name', this.chit(row), profile.name(row));
      if (row >= 0) Object.assign(name, {href: this.address({symbol: row}), title: profile.name(row)});
      return element('li', '', figureCell(figure, row < 0), profile.compares ? changeCell(figure, false) : '', name,
        element('span', 'image faint', row < 0 ? '' : this.place(row)));
    });
    if (!lines.length) items.push(element('li', 'faint', 'none recorded'));
    if (lines.length > MOST_LINKS) items.push(element('li', 'faint', `and ${count(lines.length - MOST_LINKS)} smaller ones`));
    return items;
  }

  /** @param {string} label @param {boolean} children */
  summary(label, children) {
    const {profile, state: {symbol}} = this;
    const figure = profile.rowFigure(symbol, children);
    const bound = children && profile.isUpperBound(symbol) ? 'at most ' : '';
    return element('span', '', `${label} ${bound}`, element('b', '', percent(figure.share)), ` (${count(figure.samples)}) `,
      ...(profile.compares ? [`was ${percent(figure.baseShare)} `, changeCell(figure, profile.isMarked(symbol, children))] : []));
  }

  showSymbol() {
    const {profile, state: {symbol}} = this;
    if (symbol < 0) return;
    const table = byId('table');
    const top = this.listed.indexOf(symbol) * ROW_HEIGHT;
    if (top >= 0) table.scrollTop = Math.min(top, Math.max(table.scrollTop, top + 2 * ROW_HEIGHT + 4 - table.clientHeight));
    table.setAttribute('aria-activedescendant', `row-${symbol}`);
    this.drawRows();
    byId('selected-name').replaceChildren(this.chit(symbol), profile.name(symbol));
    byId('selected-place').textContent = [profile.image(symbol), profile.line(symbol),
      profile.app(symbol) !== profile.image(symbol) && `in ${profile.app(symbol)}`].filter(Boolean).join(' · ');
    byId('selected-figures').replaceChildren(...(profile.hasBlock(symbol) ? [this.summary('Total', true), this.summary('Self', false)]
      : ['The report lists it only as a caller or callee, so its own samples are unknown.']));
    const hadFocus = byId('links').contains(document.activeElement);
    ['callers', 'callees'].forEach((id, side) => {
      byId(id).replaceChildren(...this.links(side));
      byId(id).scrollTop = 0;
      this.flames[side].show(profile.stackCount ? profile.tree(side ? 1 : -1, symbol) : null);
    });
    if (hadFocus) (byId('links').querySelector('a') || table).focus();
  }

  showWholeFlame() {
    const key = `${this.state.class} ${this.state.invert}`;
    if (key !== this.wholeFlameKey) this.flames[2].show(this.profile.tree(this.state.invert ? -1 : 1, null));
    this.wholeFlameKey = key;
  }

  showStatus() {
    const {matching, flames: [, , {root}]} = this;
    const all = count(this.profile.packed.shown.length);
    const share = matching && this.state.view && root ? `, in ${percent(root.shareMatching(row => matching[row] === 1))} of the samples` : '';
    byId('status').textContent = matching ? `${count(this.listed.length)} of ${all} symbols match${share}` : `${all} symbols`;
  }

  /** @param {CallNode|null} node @param {number} x @param {number} y */
  showTooltip(node, x, y) {
    const tip = byId('tooltip');
    tip.hidden = !node;
    if (!node) return;
    const {figure, row} = node;
    tip.replaceChildren(element('b', '', row === null ? 'all' : this.profile.name(row)),
      `\n${percent(figure.share)} · ${count(figure.samples)} samples`,
      this.profile.compares ? ` · was ${percent(figure.baseShare)} (${points(change(figure))})` : '',
      element('span', 'faint', row === null || row < 0 ? '' : `\n${this.place(row)}`));
    tip.style.left = '0';
    tip.style.left = `${Math.max(Math.min(x + 12, innerWidth - tip.offsetWidth - 6), 0)}px`;
    tip.style.top = `${y + 18 + tip.offsetHeight < innerHeight ? y + 18 : y - tip.offsetHeight - 12}px`;
  }

  search() {
    const {profile} = this;
    const wanted = byId('search').value.trim().toLowerCase();
    const matches = (/** @type {number} */ row) => profile.name(row).toLowerCase().includes(wanted) || this.place(row).toLowerCase().includes(wanted);
    this.matching = wanted ? Uint8Array.from({length: profile.rowCount}, (_, row) => Number(matches(row))) : null;
    byId('table').scrollTop = 0;
    this.listRows();
    this.showStatus();
    this.flames.forEach(flame => flame.draw());
  }

  switchTheme() {
    document.documentElement.classList.toggle('dark');
    if (!this.state.view) this.showSymbol();
    this.flames.forEach(flame => flame.draw());
  }

  /** @param {KeyboardEvent} event */
  onTableKey(event) {
    const page = Math.floor(byId('table').clientHeight / ROW_HEIGHT) - 2;
    /** @type {Record<string, number>} */
    const steps = {ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity};
    if (!(event.key in steps) || !this.listed.length || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    const index = Math.min(Math.max(this.listed.indexOf(this.state.symbol) + steps[event.key], 0), this.listed.length - 1);
    this.go({symbol: this.listed[index]}, false);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const search = byId('search');
    const focusView = () => (this.state.view ? this.flames[2].canvas : byId('table')).focus();
    /** @type {Record<string, () => void>} */
    const actions = event.target === search ? {
      Escape: () => { search.value = ''; this.search(); focusView(); },
      Enter: () => { if (this.listed.length) this.go({symbol: this.listed[0]}); focusView(); },
    } : {
      '/': () => search.select(),
      1: () => { this.go({view: ''}); focusView(); },
      2: () => { this.go({view: 'flame'}); focusView(); },
      i: () => this.go({invert: !this.state.invert}),
      t: () => this.switchTheme(),
    };
    if (!(event.key in actions) || event.ctrlKey || event.altKey || event.metaKey || event.target === byId('class')) return;
    event.preventDefault();
    if (event.key === '/') search.focus();
    actions[event.key]();
  }
}

document.documentElement.classList.toggle('dark', matchMedia('(prefers-color-scheme: dark)').matches);
loadProfile(byId('data').textContent || '').then(profile => {
  new Page(profile);
  document.body.dataset.ready = String(Math.round(performance.now()));
}, error => {
  byId('title').textContent = `This page cannot be read; it may have been cut short (${error})`;
});
