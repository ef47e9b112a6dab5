// The selected row: its figures, and its callers and callees or its members.
/* exported DetailView */
/* global LinesView, REST, SELF, byId, copyBlock, element, longList, section */

/** What the lines that name no row are called. */
const LINE_NAMES = new Map([[SELF, '[self]'], [REST, '[others]']]);

/**
 * @typedef {object} RowList
 * @property {string} id
 * @property {string} title
 * @property {string} role of each entry, in a copy
 * @property {string} whole what the shares are of, in a copy
 * @property {string} remark the same, under the title
 * @property {Entry[]} entries
 * @property {string} instead what to say if there are none
 * @property {(target: number) => string} sites
 */

class DetailView {
  /** @param {Page} page */
  constructor(page) {
    const {lines} = page.profile;
    this.page = page;
    this.lines = lines && new LinesView(lines, page.cells);
    this.shown = '';
    byId('copy-text').addEventListener('click', () => this.copy(false));
    byId('copy-markdown').addEventListener('click', () => this.copy(true));
    // The address of a link depends on the sort, the search and more, so it is made when needed.
    for (const type of ['pointerover', 'focusin']) {
      byId('detail').addEventListener(type, event => this.renewLink(event));
    }
  }

  /** @param {Event} event */
  renewLink(event) {
    const link = /** @type {HTMLElement} */ (event.target).closest('a');
    if (!link) return;
    const row = new URLSearchParams(link.hash.slice(1)).get('row');
    link.setAttribute('href', this.page.cells.addressOf(Number(row)));
  }

  /** @returns {RowList[]} */
  lists() {
    const {profile, table, row} = this.page;
    const {lines} = this;
    if (table.members) {
      const {kind} = profile.main;
      return [{
        id: 'members', title: `Its ${kind}s`, role: kind, whole: 'all',
        remark: 'self, as shares of all',
        entries: table.members.of(row), instead: 'It has no samples of its own.', sites: () => '',
      }];
    }
    let unknown = '';
    if (!profile.class.now.knowsCalls) unknown = 'Unknown: the input has no calls.';
    if (table.unknown.has(row)) unknown = 'Unknown: the report names it only in other blocks.';
    const {globalShares} = profile.packed;
    const sharesOf = (/** @type {string} */ brief, /** @type {string} */ whole) => ({
      whole: globalShares ? 'all' : brief,
      remark: unknown ? '' : `as shares of ${globalShares ? 'all' : whole}`,
    });
    return [{
      id: 'callers', title: 'Called by', role: 'called by', ...sharesOf('callers', 'these calls'),
      entries: unknown ? [] : profile.callers.of(row),
      instead: unknown || 'No caller was recorded.',
      sites: caller => lines ? lines.sites(caller, row) : '',
    }, {
      id: 'callees', title: 'Calls', role: 'calls', ...sharesOf('calls', 'these calls and itself'),
      entries: unknown ? [] : profile.callees.of(row), instead: unknown || 'No call was recorded.',
      sites: callee => lines ? lines.sites(row, callee) : '',
    }];
  }

  /** @param {RowList} list */
  drawList({id, title, remark, entries, instead, sites}) {
    const {cells, profile: {main}} = this.page;
    const draw = (/** @type {Entry} */ {target, measure}) => {
      const label = target < 0
        ? cells.label([element('span', 'name faint', LINE_NAMES.get(target) || '')])
        : cells.label([cells.chit(main, target), cells.link(target)],
          sites(target) || cells.place(main, target));
      return element('li', 'row', label, ...cells.inList(measure));
    };
    if (!entries.length) return section(id, title, '', element('p', 'empty', instead));
    return section(id, title, remark, longList(entries, draw, id === 'members' ? 30 : 6));
  }

  place() {
    const {table, row} = this.page;
    const number = table.lineNumbers[row];
    const owner = table.owner(row);
    return [table.image(row), number && `${table.file(row)}:${number}`, owner && `in ${owner}`]
      .filter(part => part && part !== table.names[row]).join(' · ');
  }

  /** Draws it anew if the row, the class or the theme has changed. */
  update() {
    const {table, row, cells, profile} = this.page;
    const key = `${table.kind} ${row} ${profile.chosenClass} ${cells.isDark}`;
    byId('detail').hidden = row < 0;
    if (row < 0 || key === this.shown) return;
    this.shown = key;
    const hadFocus = byId('detail').contains(document.activeElement);
    const whole = table.names[row];
    byId('selected-name').replaceChildren(cells.chit(table, row), table.shortName(row));
    byId('whole-name').textContent = whole === table.shortName(row) ? '' : whole;
    byId('selected-place').textContent = this.place();
    byId('selected-figures').replaceChildren(cells.sentence(table.self.measure(row), 'Self'),
      table.total ? cells.sentence(table.total.measure(row), 'Total')
        : element('div', 'faint', table.members ? '' : 'Total unknown'));
    byId('copy-by-hand').hidden = true;
    const lines = table === profile.main && this.lines;
    byId('lists').replaceChildren(...this.lists().map(list => this.drawList(list)),
      ...lines ? lines.hotLines(row) : []);
    byId('source').replaceChildren(...lines ? lines.source(row) : []);
    byId('detail').scrollTop = 0;
    if (hadFocus) (byId('lists').querySelector('a') || byId('table')).focus({preventScroll: true});
  }

  /** @param {boolean} markdown */
  copy(markdown) {
    const {table, row, profile} = this.page;
    if (row < 0) return;
    const name = table.shortName(row);
    const own = {name, whole: 'all'};
    const lines = [{...own, role: 'self', measure: table.self.measure(row)}];
    if (table.total) lines.push({...own, role: 'total', measure: table.total.measure(row)});
    for (const {role, whole, entries} of this.lists()) {
      for (const {target, measure} of entries) {
        const other = LINE_NAMES.get(target) || profile.main.shortName(target);
        lines.push({role, name: other, whole, measure});
      }
    }
    copyBlock({title: table.names[row], place: this.place(), lines}, profile, markdown);
  }
}
