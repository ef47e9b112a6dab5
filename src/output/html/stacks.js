// The stacks, and the call trees that flame graphs draw of them.
/* exported Stacks, frameName */
/* global Figures */

// Frames that are no row.
const PRUNED = -1;
const UNLISTED = -2;
const ALL = -3;

/** @param {Table} table @param {number} row @param {boolean} whole */
function frameName(table, row, whole) {
  if (row >= 0) return whole ? table.names[row] : table.shortName(row);
  return row === PRUNED ? '[below threshold]' : row === UNLISTED ? '[unlisted]' : 'all';
}

class Stacks {
  /** @param {Profile} profile */
  constructor(profile) {
    const {shared, added, frames, figures} = profile.packed.stacks;
    this.profile = profile;
    this.count = shared.length;
    this.figures = new Figures(profile, figures);
    const starts = this.starts = new Int32Array(this.count + 1);
    for (let i = 0; i < this.count; i++) starts[i + 1] = starts[i] + (shared[i] + added[i] || 1);
    /** All stacks, outermost frame first. One without frames has UNLISTED for its only one. */
    const all = this.frames = new Int32Array(starts[this.count]);
    for (let stack = 0, next = 0; stack < this.count; stack++) {
      let at = starts[stack];
      all[at] = UNLISTED;
      for (let i = 0; i < shared[stack]; i++) all[at++] = all[starts[stack - 1] + i];
      for (let i = 0; i < added[stack]; i++) all[at++] = frames[next++];
    }
  }

  /**
   * The tree of all stacks, or of those through one row, towards the leaves (step 1) or the
   * callers (-1). A recursive row counts once in a stack.
   * @param {number} step
   */
  tree(step, row = ALL) {
    const root = new CallNode(this, step, null, row);
    const {starts, frames} = this;
    for (let stack = 0; stack < this.count; stack++) {
      const start = starts[stack];
      const end = starts[stack + 1];
      let at = step > 0 ? start : end - 1;
      while (row !== ALL && at >= start && at < end && frames[at] !== row) at += step;
      if (row === ALL) root.add(stack, at - step);
      else if (at >= start && at < end) root.add(stack, at);
    }
    return root;
  }
}

/** A node of a call tree. Its branches are found only when they are asked for. */
class CallNode {
  /**
   * @param {Stacks} stacks @param {number} step @param {CallNode|null} parent @param {number} row
   */
  constructor(stacks, step, parent, row) {
    this.stacks = stacks;
    this.step = step;
    this.parent = parent;
    this.row = row;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.weight = 0;
    /**
     * The stacks that pass through it.
     * @type {number[]}
     */
    this.members = [];
    /**
     * For each of those, the place of its frame.
     * @type {number[]}
     */
    this.places = [];
    /** @type {CallNode[]|null} */
    this.found = null;
    /** @type {Measure|null} */
    this.measured = null;
  }

  /** @param {number} stack @param {number} place */
  add(stack, place) {
    this.members.push(stack);
    this.places.push(place);
    this.weight += this.stacks.figures.weight(stack);
  }

  /**
   * Heaviest first.
   * @returns {CallNode[]}
   */
  branches() {
    if (this.found) return this.found;
    const {frames, starts} = this.stacks;
    /** @type {Map<number, CallNode>} */
    const byRow = new Map();
    this.members.forEach((stack, i) => {
      const at = this.places[i] + this.step;
      if (at < starts[stack] || at >= starts[stack + 1]) return;
      const row = frames[at];
      let node = byRow.get(row);
      if (!node) byRow.set(row, node = new CallNode(this.stacks, this.step, this, row));
      node.add(stack, at);
    });
    this.found = [...byRow.values()].filter(node => node.weight > 0);
    return this.found.sort((a, b) => b.weight - a.weight);
  }

  /** @param {SideName} name @returns {Figure} */
  figure(name) {
    const {figures, profile} = this.stacks;
    const side = profile.class[name];
    const counts = figures.side(name).samples;
    const samples =
      Math.round(this.members.reduce((sum, stack) => sum + counts[stack], 0) / side.runs);
    const weight = figures.sum(this.members, name);
    const isCut = !weight && side.cut;
    const doubt = !side.knowsCalls && this.row !== ALL ? 'unknown' : isCut ? 'unlisted' : '';
    const share = weight / (profile.whole.weight(0, name) || Infinity);
    return {samples, weight, share, doubt, side};
  }

  /**
   * The sums of its stacks. Their change is not tested for noise.
   * @returns {Measure}
   */
  measure() {
    if (this.measured) return this.measured;
    const {profile} = this.stacks;
    const now = this.figure('now');
    const base = profile.compares ? this.figure('base') : null;
    let change = null;
    if (base && !base.doubt) {
      const growth = profile.packed.byCost
        ? (now.weight - base.weight) / (profile.whole.weight(0, 'base') || Infinity)
        : now.share - base.share;
      const relative = base.weight ? 100 * growth / base.share : null;
      change = {growth: 100 * growth, relative, marked: false};
    }
    return this.measured = {now, base, change};
  }

  /** The rows from the root to it, as the address has them. */
  path() {
    const rows = [];
    for (let node = /** @type {CallNode} */ (this); node.parent; node = node.parent) {
      rows.push(node.row);
    }
    return rows.reverse().join('.');
  }

  /**
   * The node at the end of a path, or the last one that is on it.
   * @param {string} path
   */
  follow(path) {
    /** @type {CallNode} */
    let node = this;
    for (const row of path ? path.split('.') : []) {
      const next = node.branches().find(branch => branch.row === Number(row));
      if (!next) break;
      node = next;
    }
    return node;
  }

  /**
   * The matching nodes that have no matching one above them, heaviest first.
   * @param {Uint8Array} matching by row
   */
  matches(matching) {
    const {frames, starts, figures} = this.stacks;
    /** @type {Map<string, number>} */
    const weights = new Map();
    this.members.forEach((stack, i) => {
      const rows = [];
      let at = this.places[i] + this.step;
      for (; at >= starts[stack] && at < starts[stack + 1]; at += this.step) {
        rows.push(frames[at]);
        if (!matching[frames[at]]) continue;
        const path = rows.join('.');
        weights.set(path, (weights.get(path) || 0) + figures.weight(stack));
        break;
      }
    });
    return [...weights].map(([path, weight]) => ({path, weight}))
      .filter(match => match.weight > 0).sort((a, b) => b.weight - a.weight);
  }
}
