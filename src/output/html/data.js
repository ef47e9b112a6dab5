// The profile behind the page. data.c writes it as named arrays, which hold one value for each row,
// line or stack; this file turns their entries into objects when they are asked for.
/* exported Profile, REST, SELF, loadProfile */

/**
 * The amounts of some items on one side. A weight is `weights[i] * step / scale`; without
 * `weights`, the samples stand for them. `unlisted` has the items that a cut report leaves out.
 * @typedef {{samples: number[], weights?: number[], step: number, scale: number,
 *   unlisted: number[]}} PackedSide
 *
 * The changes are percentages, multiplied by `scale`.
 * @typedef {{scale: number, growth: number[], relative: (number|null)[],
 *   marked: number[]}} PackedChanges
 *
 * One entry for each class.
 * @typedef {{now: PackedSide, base?: PackedSide, changes?: PackedChanges}[]} PackedFigures
 *
 * A list for each of some owners, one after another. A target is a row of the first table.
 * `wholes` has for each owner what the shares in its list are of.
 * @typedef {{counts: number[], targets: number[], figures: PackedFigures,
 *   wholes?: PackedFigures}} PackedList
 *
 * Files and images are indexes of `paths`. `unknown` has the rows that a report names only in the
 * blocks of others, and `bounded` those whose total is an upper bound.
 * @typedef {{files: number[], lineNumbers: number[], unknown: number[], bounded: number[],
 *   self: PackedFigures, total?: PackedFigures}} PackedRows
 *
 * A short name is empty where it is the whole one. A bare name lacks what tells namesakes apart,
 * and is empty where it is the short one. `roots` has the rows that stand for a thread or a command
 * at the root of stacks.
 * @typedef {PackedRows & {kind: string, names: string[], shortNames: string[], bareNames: string[],
 *   images: number[], owners: string[], listed: number[], roots: number[], members?: PackedList}}
 *   PackedTable
 *
 * The source lines of each row of the first table, and the calls that each line makes. A
 * source that was not found has no text.
 * @typedef {{file: number, doubt: string, text: string[]}} Source
 * @typedef {PackedRows & {counts: number[], calls: PackedList, sources?: Source[]}} PackedLines
 *
 * Each stack shares its outermost frames with the one before, and adds the next ones of `frames`.
 * Its samples are the sum of all runs, while other figures are means.
 * @typedef {{shared: number[], added: number[], frames: number[],
 *   figures: PackedFigures}} PackedStacks
 *
 * A scale is a `struct scale` of numbers.h.
 * @typedef {{title: 'time'|'size'|'weight', step: number, names: string[]}} Scale
 * @typedef {{scale: Scale, counted: boolean, weighed: boolean, cut: boolean, knowsCalls: boolean,
 *   knowsTotals: boolean, runs: number}} Side
 * @typedef {{command: string, machine: string, gate: string[], gateVerdict: string,
 *   elapsed: string, verdict: string[], notices: string[],
 *   compares: boolean, byCost: boolean, byTotal: boolean, filtered: boolean, longPaths: boolean,
 *   globalShares: boolean, classes: {label: string, now: Side, base: Side}[], whole: PackedFigures,
 *   ownWhole?: PackedFigures,
 *   unlisted: PackedFigures, tables: PackedTable[], callers: PackedList, callees: PackedList,
 *   stacks: PackedStacks, lines?: PackedLines, paths: string[]}} Packed
 */

/**
 * @typedef {'now'|'base'} SideName
 * @typedef {''|'unknown'|'unlisted'|'bounded'} Doubt
 * @typedef {{samples: number, weight: number, share: number, doubt: Doubt, side: Side}} Figure
 * @typedef {{growth: number, relative: number|null, marked: boolean}} Change
 * Outside a comparison there is no base, and there is no change unless both sides are known.
 * @typedef {{now: Figure, base: Figure|null, change: Change|null}} Measure
 * @typedef {{target: number, measure: Measure}} Entry
 */

/** The target of a function's own samples, among its callees. */
const SELF = -1;
/** The target of all that a list leaves out. */
const REST = -2;

/**
 * Where each of some lists starts, and then where the last one ends.
 * @param {number[]} counts
 */
function startsOf(counts) {
  const starts = new Int32Array(counts.length + 1);
  for (let i = 0; i < counts.length; i++) starts[i + 1] = starts[i] + counts[i];
  return starts;
}

/** The figures of some items, in whichever class is chosen. */
class Figures {
  /**
   * @param {Profile} profile @param {PackedFigures} packed
   * @param {(index: number, side: Side) => Doubt} doubtOf
   */
  constructor(profile, packed, doubtOf = () => '') {
    this.profile = profile;
    this.packed = packed;
    this.doubtOf = doubtOf;
    /** @type {Figures|null} What the items are shares of, unless that is the profile's whole. */
    this.wholes = null;
    /** @type {Map<PackedSide, Set<number>>} */
    this.unlisted = new Map();
  }

  /** @param {SideName} name */
  side(name) {
    return /** @type {PackedSide} */ (this.packed[this.profile.chosenClass][name]);
  }

  /** @param {number} index @param {SideName} name */
  weight(index, name = 'now') {
    const side = this.side(name);
    return (side.weights || side.samples)[index] * side.step / side.scale;
  }

  /**
   * The weight of several items, rounded only once.
   * @param {number[]} indexes @param {SideName} name
   */
  sum(indexes, name) {
    const {weights, samples, step, scale} = this.side(name);
    return indexes.reduce((sum, index) => sum + (weights || samples)[index], 0) * step / scale;
  }

  /** @param {number} index @param {SideName} name @returns {Doubt} */
  doubt(index, name) {
    const side = this.side(name);
    const unlisted = this.unlisted.get(side) || new Set(side.unlisted);
    this.unlisted.set(side, unlisted);
    return this.doubtOf(index, this.profile.class[name]) || (unlisted.has(index) ? 'unlisted' : '');
  }

  /** @param {number} index @returns {Change|null} */
  change(index) {
    const {changes} = this.packed[this.profile.chosenClass];
    if (!changes) return null;
    const marked = changes.marked[index] === 1;
    const doubts = [this.doubt(index, 'now'), this.doubt(index, 'base')];
    // A mark has allowed for all that a cut report can hide.
    if (doubts.includes('unknown') || (doubts.includes('unlisted') && !marked)) return null;
    const relative = changes.relative[index];
    return {
      growth: changes.growth[index] / changes.scale,
      relative: relative === null ? null : relative / changes.scale,
      marked,
    };
  }

  /**
   * An item as a share of an item of `wholes`.
   * @param {number} index @param {Figures} wholes @returns {Measure}
   */
  measure(index, wholes = this.wholes || this.profile.whole, wholeIndex = 0) {
    const figure = (/** @type {SideName} */ name) => ({
      samples: this.side(name).samples[index],
      weight: this.weight(index, name),
      share: this.weight(index, name) / (wholes.weight(wholeIndex, name) || Infinity),
      doubt: this.doubt(index, name),
      side: this.profile.class[name],
    });
    const base = this.profile.compares ? figure('base') : null;
    return {now: figure('now'), base, change: this.change(index)};
  }
}

/** A list of rows for each of some owners. */
class Lists {
  /**
   * @param {Profile} profile @param {PackedList} packed
   * @param {(index: number, side: Side) => Doubt} [doubtOf]
   */
  constructor(profile, packed, doubtOf) {
    this.targets = packed.targets;
    this.starts = startsOf(packed.counts);
    this.figures = new Figures(profile, packed.figures, doubtOf);
    this.wholes = packed.wholes && new Figures(profile, packed.wholes);
  }

  /**
   * Heaviest first and the rest last, without what is in other classes only.
   * @param {number} owner
   */
  of(owner) {
    /** @type {Entry[]} */
    const entries = [];
    for (let i = this.starts[owner]; i < this.starts[owner + 1]; i++) {
      const measure = this.figures.measure(i, this.wholes, this.wholes ? owner : 0);
      if (largerWeight(measure) || measure.now.samples) {
        entries.push({target: this.targets[i], measure});
      }
    }
    return entries.sort((a, b) => Number(a.target === REST) - Number(b.target === REST) ||
      b.measure.now.weight - a.measure.now.weight ||
      largerWeight(b.measure) - largerWeight(a.measure));
  }
}

/** @param {Measure} measure */
function largerWeight({now, base}) {
  return Math.max(Math.abs(now.weight), base ? Math.abs(base.weight) : 0);
}

/** Rows with their own samples and their totals: those of a table, or source lines. */
class Rows {
  /** @param {Profile} profile @param {PackedRows} packed */
  constructor(profile, packed) {
    const bounded = new Set(packed.bounded);
    this.profile = profile;
    this.files = packed.files;
    this.lineNumbers = packed.lineNumbers;
    this.unknown = new Set(packed.unknown);
    this.self = new Figures(profile, packed.self, row => this.unknown.has(row) ? 'unknown' : '');
    /** Null where there are no calls to add up. */
    this.total = packed.total && profile.class.now.knowsTotals
      ? new Figures(profile, packed.total, (row, side) => {
        if (this.unknown.has(row) || !side.knowsTotals) return 'unknown';
        return bounded.has(row) ? 'bounded' : '';
      })
      : null;
  }

  /** @param {number} row */
  file(row) {
    return this.profile.packed.paths[this.files[row]];
  }
}

class Table extends Rows {
  /** @param {Profile} profile @param {PackedTable} packed */
  constructor(profile, packed) {
    super(profile, packed);
    this.packed = packed;
    this.kind = packed.kind;
    this.names = packed.names;
    this.roots = new Set(packed.roots);
    this.members = packed.members && new Lists(profile, packed.members);
    /**
     * The rows that pass the threshold and the filters.
     * @type {number[]}
     */
    this.listed = [];
    packed.listed.forEach((isListed, row) => isListed && this.listed.push(row));
  }

  /** @param {number} row */
  shortName(row) {
    return this.packed.shortNames[row] || this.names[row];
  }

  /**
   * That one, and the one that it has where no namesake is beside it.
   * @param {number} row
   */
  shortNames(row) {
    const bare = this.packed.bareNames[row];
    return bare ? [this.shortName(row), bare] : [this.shortName(row)];
  }

  /** @param {number} row */
  image(row) {
    const path = this.profile.packed.paths[this.packed.images[row]];
    return path === '[unknown]' ? '' : path;
  }

  /**
   * The thread, command or application that tells the row from others.
   * @param {number} row
   */
  owner(row) {
    return this.packed.owners[row];
  }
}

/** @typedef {{index: number, file: string, number: number, calls: Entry[]}} Line */

class Lines extends Rows {
  /** @param {Profile} profile @param {PackedLines} packed */
  constructor(profile, packed) {
    super(profile, packed);
    this.starts = startsOf(packed.counts);
    this.calls = new Lists(profile, packed.calls);
    /** By file. There is none without --with-sources. */
    this.sources = packed.sources &&
      new Map(packed.sources.map(source => [profile.packed.paths[source.file], source]));
  }

  /**
   * The lines of a function that samples of the chosen class were in.
   * @param {number} row
   */
  of(row) {
    /** @type {Line[]} */
    const lines = [];
    for (let index = this.starts[row]; index < this.starts[row + 1]; index++) {
      if (!largerWeight((this.total || this.self).measure(index))) continue;
      const calls = this.calls.of(index);
      lines.push({index, file: this.file(index), number: this.lineNumbers[index], calls});
    }
    return lines;
  }
}

class Profile {
  /** @param {Packed} packed */
  constructor(packed) {
    this.packed = packed;
    this.compares = packed.compares;
    this.chosenClass = 0;
    this.whole = new Figures(this, packed.whole);
    this.unlisted = new Figures(this, packed.unlisted);
    /** The rows that the command asked for, and then the groupings. */
    this.tables = packed.tables.map(table => new Table(this, table));
    this.main = this.tables[0];
    if (packed.ownWhole) this.main.self.wholes = new Figures(this, packed.ownWhole);
    /** @type {(index: number, side: Side) => Doubt} */
    const doubtOf = (index, side) => side.knowsCalls ? '' : 'unknown';
    this.callers = new Lists(this, packed.callers, doubtOf);
    this.callees = new Lists(this, packed.callees, doubtOf);
    this.lines = packed.lines && new Lines(this, packed.lines);
    this.hasStacks = packed.stacks.shared.length > 0 && this.class.now.knowsCalls;
  }

  get class() {
    return this.packed.classes[this.chosenClass];
  }
}

/**
 * Fails if the text is not whole.
 * @param {string} encoded
 */
async function loadProfile(encoded) {
  const text = atob(encoded);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const inflater = new (/** @type {any} */ (window).DecompressionStream)('deflate');
  const stream = /** @type {ReadableStream} */ (new Response(bytes).body).pipeThrough(inflater);
  return new Profile(await new Response(stream).json());
}
