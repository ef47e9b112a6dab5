
// The profile behind the page. page.c writes it as flat lists, in which "amounts" stands for the
// samples of each column, each followed by its weight if the column's period varies:
//   rows    name, file:line, image, app, is upper bound, has a block, self amounts, children
//           amounts, and in a comparison two noise marks for each class
//   blocks  for each row, its callers and then its callees: their number, the amounts of their
//           total, then row (-1 for [self]) and amounts for each
//   stacks  frames shared with the stack before, frames added, those rows (-1 for what the
//           threshold cut off), amounts
'use strict';
/* exported Profile, CallNode, loadProfile, nameHue */

/**
 * @typedef {{command: string, machine: string, classCount: number, columns: [string, number][],
 *   totals: number[], images: string[], rows: (string|number)[], shown: number[], blocks: number[],
 *   stacks: number[]}} Packed
 * @typedef {{samples: number, weight: number, share: number, baseSamples: number, baseShare: number}} Figure
 */

class Profile {
  /** @param {Packed} packed */
  constructor(packed) {
    this.packed = packed;
    this.compares = packed.columns.length > packed.classCount;
    /** Where each column's samples and weight lie within amounts. @type {[number, number][]} */
    this.places = [];
    this.width = 0;
    for (const [, varies] of packed.columns) {
      this.places.push([this.width, this.width + varies]);
      this.width += 1 + varies;
    }
    this.rowWidth = 6 + 2 * this.width + (this.compares ? 2 * packed.classCount : 0);
    this.rowCount = packed.rows.length / this.rowWidth;
    this.chosenClass = 0;
    this.blockStarts = new Int32Array(2 * this.rowCount);
    for (let i = 0, at = 0; i < this.blockStarts.length; i++) {
      this.blockStarts[i] = at;
      at += (1 + packed.blocks[at]) * (1 + this.width);
    }
    this.stackCount = 0;
    let frameCount = 0;
    for (let at = 0; at < packed.stacks.length; at += 2 + packed.stacks[at + 1] + this.width) {
      this.stackCount++;
      frameCount += packed.stacks[at] + packed.stacks[at + 1];
    }
    /** All stacks, outermost frame first. */
    this.frames = new Int32Array(frameCount);
    this.stackStarts = new Int32Array(this.stackCount + 1);
    this.stackAmounts = new Int32Array(this.stackCount);
    this.expandStacks();
  }

  expandStacks() {
    const {stacks} = this.packed;
    for (let stack = 0, at = 0, end = 0; stack < this.stackCount; stack++, at += this.width) {
      const before = this.stackStarts[Math.max(stack - 1, 0)];
      const shared = stacks[at++];
      for (let i = 0; i < shared; i++) this.frames[end++] = this.frames[before + i];
      for (let added = stacks[at++]; added; added--) this.frames[end++] = stacks[at++];
      this.stackAmounts[stack] = at;
      this.stackStarts[stack + 1] = end;
    }
  }

  /** @param {number} row @param {number} field */
  number(row, field) {
    return /** @type {number} */ (this.packed.rows[row * this.rowWidth + field]);
  }

  /** @param {number} row */
  name(row) {
    return row < 0 ? '[below threshold]' : String(this.packed.rows[row * this.rowWidth]);
  }

  /** @param {number} row */
  line(row) {
    return String(this.packed.rows[row * this.rowWidth + 1]);
  }

  /** @param {number} row */
  image(row) {
    return row < 0 ? '' : this.packed.images[this.number(row, 2)];
  }

  /** @param {number} row */
  app(row) {
    return this.packed.images[this.number(row, 3)];
  }

  /** @param {number} row */
  isUpperBound(row) {
    return this.number(row, 4) !== 0;
  }

  /** @param {number} row */
  hasBlock(row) {
    return row >= 0 && this.number(row, 5) !== 0;
  }

  /** @param {number} row @param {boolean} children */
  isMarked(row, children) {
    return this.compares && this.number(row, 6 + 2 * this.width + 2 * this.chosenClass + Number(children)) !== 0;
  }

  /**
   * The amounts at parts[at], as shares of those at wholes[wholeAt].
   * @param {ArrayLike<string|number>} parts @param {number} at
   * @returns {Figure}
   */
  figure(parts, at, wholes = this.packed.totals, wholeAt = 0) {
    const main = this.places[this.chosenClass];
    const base = this.places[this.chosenClass + (this.compares ? this.packed.classCount : 0)];
    const weight = Number(parts[at + main[1]]);
    return {
      samples: Number(parts[at + main[0]]),
      weight,
      share: weight / (wholes[wholeAt + main[1]] || Infinity),
      baseSamples: Number(parts[at + base[0]]),
      baseShare: Number(parts[at + base[1]]) / (wholes[wholeAt + base[1]] || Infinity),
    };
  }

  /** @param {number} row @param {boolean} children */
  rowFigure(row, children) {
    return this.figure(this.packed.rows, row * this.rowWidth + 6 + (children ? this.width : 0));
  }

  /**
   * A block's callers (side 0) or callees (1), largest first, as shares of their sum.
   * @param {number} row @param {number} side
   */
  calls(row, side) {
    const {blocks} = this.packed;
    const start = this.blockStarts[2 * row + side];
    const lines = [];
    for (let i = 1; i <= blocks[start]; i++) {
      const at = start + i * (1 + this.width);
      lines.push({row: blocks[at], figure: this.figure(blocks, at + 1, blocks, start + 1)});
    }
    return lines.sort((a, b) => b.figure.weight - a.figure.weight);
  }

  /**
   * The tree of all stacks, or of those through one row, towards the leaves (step 1) or the
   * callers (-1). A recursive row counts once in a stack.
   * @param {number} step @param {number|null} row
   */
  tree(step, row) {
    const paths = [];
    for (let stack = 0; stack < this.stackCount; stack++) {
      const start = this.stackStarts[stack];
      const end = this.stackStarts[stack + 1];
      let at = step > 0 ? start : end - 1;
      while (row !== null && at >= start && at < end && this.frames[at] !== row) at += step;
      if (row === null) paths.push(stack, at - step);
      else if (at >= start && at < end) paths.push(stack, at);
    }
    return new CallNode(this, step, null, row, paths);
  }
}

/** A node of a call tree. Its branches are found only when it is wide enough to be drawn. */
class CallNode {
  /**
   * @param {Profile} profile @param {number} step @param {CallNode|null} parent
   * @param {number|null} row null for "all"
   * @param {number[]} paths pairs of a stack and the place of this node's frame in it
   */
  constructor(profile, step, parent, row, paths) {
    this.profile = profile;
    this.step = step;
    this.parent = parent;
    this.row = row;
    this.paths = paths;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    const sums = new Array(profile.width).fill(0);
    for (let i = 0; i < paths.length; i += 2) {
      const at = profile.stackAmounts[paths[i]];
      for (let k = 0; k < sums.length; k++) sums[k] += profile.packed.stacks[at + k];
    }
    this.figure = profile.figure(sums, 0);
    /** @type {CallNode[]|null} */
    this.found = null;
  }

  /** Heaviest first. @returns {CallNode[]} */
  branches() {
    if (this.found) return this.found;
    const {frames, stackStarts} = this.profile;
    /** @type {Map<number, number[]>} */
    const byRow = new Map();
    for (let i = 0; i < this.paths.length; i += 2) {
      const stack = this.paths[i];
      const at = this.paths[i + 1] + this.step;
      if (at < stackStarts[stack] || at >= stackStarts[stack + 1]) continue;
      const paths = byRow.get(frames[at]);
      if (paths) paths.push(stack, at);
      else byRow.set(frames[at], [stack, at]);
    }
    this.found = [...byRow].map(([row, paths]) => new CallNode(this.profile, this.step, this, row, paths))
      .filter(node => node.figure.weight > 0).sort((a, b) => b.figure.weight - a.figure.weight);
    if (this.parent) this.paths = [];
    return this.found;
  }

  /**
   * The share of all samples in this tree that have a frame which passes.
   * @param {(row: number) => boolean} test
   */
  shareMatching(test) {
    const {frames, stackStarts, stackAmounts, packed} = this.profile;
    let share = 0;
    for (let i = 0; i < this.paths.length; i += 2) {
      const stack = this.paths[i];
      let at = stackStarts[stack];
      while (at < stackStarts[stack + 1] && !test(frames[at])) at++;
      if (at < stackStarts[stack + 1]) share += this.profile.figure(packed.stacks, stackAmounts[stack]).share;
    }
    return share;
  }
}

/** @param {string} encoded */
async function loadProfile(encoded) {
  const text = atob(encoded);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const inflater = new (/** @type {any} */ (window).DecompressionStream)('deflate');
  const stream = /** @type {ReadableStream} */ (new Response(bytes).body).pipeThrough(inflater);
  return new Profile(await new Response(stream).json());
}

/**
 * Each image has a part of the colour wheel, and each of its names a place in that part.
 * @param {string} image @param {string} name
 */
function nameHue(image, name) {
  const hash = (/** @type {string} */ text) => {
    let sum = 2166136261;
    for (let i = 0; i < text.length; i++) sum = Math.imul(sum ^ text.charCodeAt(i), 16777619);
    return (Math.imul(sum ^ (sum >>> 15), 2246822519) >>> 0) / 2 ** 32;
  };
  return Math.round(360 * hash(image) + 150 * hash(name)) % 360;
}
