// The page's three flame graphs: which trees they show, their colours and their tooltip.
/* exported Graphs */
/* global Flame, Stacks, byId, element, frameName, percent, plural */

/** @typedef {'zoom'|'callers'|'callees'} GraphName the part of the address that has its zoom */

class Graphs {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.profile = page.profile;
    this.stacks = new Stacks(page.profile);
    /** @type {Map<GraphName, {key: string, root: CallNode}>} */
    this.trees = new Map();
    this.flames = {
      zoom: this.newFlame('whole-flame', 'zoom'),
      callers: this.newFlame('callers-flame', 'callers'),
      callees: this.newFlame('callees-flame', 'callees'),
    };
    /**
     * The matches in the whole graph.
     * @type {{path: string, weight: number}[]}
     */
    this.matches = [];
    this.matchesKey = '';
    /**
     * The change that has the deepest colour, by class.
     * @type {number[]}
     */
    this.largestChanges = [];
    byId('invert').addEventListener('change', () => this.invert());
    byId('reset').addEventListener('click', () => page.go({zoom: ''}));
    byId('next-match').addEventListener('click', () => this.stepThroughMatches(1));
    byId('previous-match').addEventListener('click', () => this.stepThroughMatches(-1));
    // What does not match is faded only while the search is typed.
    for (const type of ['focus', 'blur']) {
      byId('search').addEventListener(type, () => this.flames.zoom.draw());
    }
  }

  /** @param {string} id @param {GraphName} name */
  newFlame(id, name) {
    const {page, profile: {main}} = this;
    const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById(id));
    return new Flame(canvas, name === 'callers', {
      colour: node => this.colour(node),
      label: node => frameName(main, node.row, false),
      fades: node => name === 'zoom' && page.matching !== null && !page.matching[node.row] &&
        document.activeElement === byId('search'),
      point: (node, x, y) => this.showTooltip(node, x, y),
      zoom: node => page.go({[name]: node.path()}),
      open: ({row}) => row >= 0 && !main.roots.has(row) && page.go(page.opening(row)),
    });
  }

  largestChange() {
    const {main, chosenClass} = this.profile;
    if (!this.largestChanges[chosenClass]) {
      this.largestChanges[chosenClass] = main.listed.reduce((most, row) => {
        const change = (main.total || main.self).change(row);
        return change ? Math.max(most, Math.abs(change.growth)) : most;
      }, 1);
    }
    return this.largestChanges[chosenClass];
  }

  /** @param {CallNode} node */
  colour(node) {
    const {cells, matching, table} = this.page;
    const {main, compares} = this.profile;
    const dark = cells.isDark;
    if (node.row < 0) return dark ? '#353c48' : '#dfe3e9';
    if (matching && table === main && matching[node.row]) return dark ? '#9a35b8' : '#e9a1fb';
    if (!compares) return `oklch(${dark ? '44% 0.07' : '87% 0.07'} ${cells.hue(main, node.row)})`;
    const {change} = node.measure();
    const growth = change ? change.growth : 0;
    const strength = Math.sqrt(Math.min(Math.abs(growth) / this.largestChange(), 1));
    const lightness = dark ? 25 + 14 * strength : 91 - 17 * strength;
    return `hsl(${growth > 0 ? 4 : 216} ${(dark ? 58 : 88) * strength}% ${lightness}%)`;
  }

  /** @param {GraphName} name @param {number} step @param {number} [row] */
  show(name, step, row) {
    const key = `${this.profile.chosenClass} ${step} ${row}`;
    let tree = this.trees.get(name);
    if (!tree || tree.key !== key) tree = {key, root: this.stacks.tree(step, row)};
    this.trees.set(name, tree);
    this.flames[name].show(tree.root.follow(this.page.state[name]));
    return tree;
  }

  /**
   * The graphs of a row of the first table, or none.
   * @param {number|null} row
   */
  showAround(row) {
    for (const name of /** @type {GraphName[]} */ (['callees', 'callers'])) {
      const pane = byId(`${name}-pane`);
      pane.hidden = row === null;
      if (row === null) continue;
      // One box alone says nothing that the lists do not.
      pane.hidden = !this.show(name, name === 'callers' ? -1 : 1, row).root.branches().length;
    }
  }

  showWhole() {
    const {matching, state} = this.page;
    byId('invert').checked = state.invert !== '';
    const {key, root} = this.show('zoom', state.invert ? -1 : 1);
    if (this.matchesKey !== `${key} ${state.search}`) {
      this.matches = matching ? root.matches(matching) : [];
    }
    this.matchesKey = `${key} ${state.search}`;
    byId('stepping').hidden = !this.matches.length;
  }

  invert() {
    this.page.go({invert: this.page.state.invert ? '' : '1', zoom: ''});
  }

  zoomedMatch() {
    return this.matches.findIndex(match => match.path === this.page.state.zoom);
  }

  /**
   * Zooms to the next match, however narrow it is.
   * @param {number} step
   */
  stepThroughMatches(step) {
    const {length} = this.matches;
    const from = this.zoomedMatch();
    const to = from < 0 && step < 0 ? length - 1 : (from + step + length) % length;
    if (length) this.page.go({zoom: this.matches[to].path});
  }

  describeMatches() {
    const weight = this.matches.reduce((sum, match) => sum + match.weight, 0);
    const share = percent(weight / (this.profile.whole.weight(0) || Infinity));
    const at = this.zoomedMatch();
    return `Found in ${plural(this.matches.length, 'place')}, ${share} of all` +
      (at < 0 ? '' : `; this is number ${at + 1}`);
  }

  /** @param {CallNode|null} node @param {number} x @param {number} y */
  showTooltip(node, x, y) {
    const {cells} = this.page;
    const {main} = this.profile;
    const tip = byId('tooltip');
    tip.hidden = !node;
    if (!node) return;
    tip.replaceChildren(element('div', 'marked', frameName(main, node.row, true)),
      cells.sentence(node.measure()),
      element('div', 'faint', node.row < 0 ? '' : cells.place(main, node.row)));
    tip.style.left = '0';
    tip.style.left = `${Math.max(Math.min(x + 12, innerWidth - tip.offsetWidth - 6), 0)}px`;
    const fitsBelow = y + 18 + tip.offsetHeight < innerHeight;
    tip.style.top = `${fitsBelow ? y + 18 : Math.max(y - tip.offsetHeight - 12, 0)}px`;
  }
}
