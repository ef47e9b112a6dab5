// How the page and the SVG flame graph cut names and find them. An SVG must be whole without its
// script, so fitting.c cuts them by the same rules, and a test compares the two.
'use strict';
/* exported fitted, textWidth, findNames */

const WIDE = new RegExp('[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f' +
  '\uff00-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}\\p{Emoji_Presentation}]', 'u');
const OPERATOR = new RegExp('(?<=^|[: &])operator(?:(?:\\(\\)|\\[]|<=>|<<=?|>>=?|->\\*?|[<>]=?|' +
  ' (?:new|delete)(?:\\[])?)(?: (?=<))?|[ "][^<(]*|(?!\\w)[-+*/%^&|~!=,]*)', 'y');
/** A bracket that opens template arguments or parameters. */
const LIST = /(?<=[^ .,&*<([{:])[<([]|(?<=:)<(?!impl )|(?<=struct |interface ){/y;
/** A part of a name that says too little without the one before it. */
const MINOR = new RegExp('$|[{[(&\\d]|operator\\(\\)|(?<!:)(?:func|gowrap|deferwrap|isra|part|' +
  'cold|llvm|constprop|const|lto_priv|so|ko|c|cc|cpp|h|hpp|rs|go|py|js|java)\\d*(?!\\w)', 'y');

/** @param {string} text */
function textWidth(text) {
  let width = 0;
  for (const letter of text) {
    width += letter < '\u0300' ? 1 : /[\p{Mn}\p{Me}\p{Cf}]/u.test(letter) ? 0
      : WIDE.test(letter) ? 2 : 1;
  }
  return width;
}

/** A text that loses parts until it fits. Each run of lost letters is written as one ellipsis. */
class Cutting {
  /** @param {string} text @param {number} room */
  constructor(text, room) {
    this.text = text;
    this.excess = textWidth(text) - room;
    /** By index: the columns of the letter that starts there. */
    this.widths = Array.from(text).flatMap(letter =>
      letter.length > 1 ? [textWidth(letter), 0] : [textWidth(letter)]);
    /** By index: how many lists of arguments it stands in, and whether in any brackets. */
    this.lists = new Uint8Array(text.length);
    this.enclosed = new Uint8Array(text.length);
    this.gone = new Uint8Array(text.length);
    for (let i = 0; (i = text.indexOf('…', i) + 1);) this.lose(i - 1, i);
  }

  /**
   * Where a match that starts at `at` ends, or 0.
   * @param {RegExp} pattern @param {number} at
   */
  skip(pattern, at) {
    pattern.lastIndex = at;
    return pattern.test(this.text) ? pattern.lastIndex : 0;
  }

  /** @param {number} from @param {number} to */
  lose(from, to) {
    const {gone} = this;
    for (let i = from; i < to; i++) {
      if (!gone[i]) this.excess += 1 - (gone[i - 1] || 0) - (gone[i + 1] || 0) - this.widths[i];
      gone[i] = 1;
    }
  }

  /**
   * Takes from the end what stands in at least so many lists. A deeper list goes with its brackets.
   * @param {number} from @param {number} to @param {number} depth
   */
  shaveEnd(from, to, depth) {
    const {lists} = this;
    for (let start; to > from && this.excess > 0; to = start) {
      start = to - 1;
      if (lists[start] < depth) continue;
      while (start > from && Math.max(lists[start - 1], lists[start]) > depth) start--;
      this.lose(start, to);
    }
  }

  /** @param {number} from @param {number} to */
  shaveStart(from, to) {
    for (let i = from; i < to && (this.excess > 0 || !this.widths[i]); i++) this.lose(i, i + 1);
  }

  /** @param {number} end */
  findBrackets(end) {
    const {text} = this;
    /**
     * For each open bracket, whether it is a list's.
     * @type {number[]}
     */
    const open = [];
    for (let i = 0, lists = 0, operatorEnd = 0; i < end; i++) {
      if (i >= operatorEnd) operatorEnd = this.skip(OPERATOR, i) || operatorEnd;
      const isPlain = i < operatorEnd || (text[i] === '>' && text[i - 1] === '-');
      if (!isPlain && '>)]}'.includes(text[i])) lists -= open.pop() || 0;
      this.lists[i] = Math.min(lists, Cutting.DEEPEST);
      this.enclosed[i] = Number(open.length > 0 || i < operatorEnd);
      if (isPlain || !'<([{'.includes(text[i])) continue;
      open.push(Number((i > 0 && i === operatorEnd) || this.skip(LIST, i) > 0));
      lists += open[open.length - 1];
    }
  }

  /**
   * Whether a scope, a directory or a return type ends just before it.
   * @param {number} i
   */
  startsPart(i) {
    return !this.enclosed[i - 1] && this.skip(/(?<=[./ ]|::)/y, i) > 0;
  }

  toString() {
    const {gone} = this;
    return this.text.replace(/./gs, (letter, i) => !gone[i] ? letter : gone[i - 1] ? '' : '…');
  }
}
Cutting.DEEPEST = 16;

/**
 * A label in so many columns. It gives up template arguments and parameters, the innermost first,
 * then its outer scopes, and the file of a closing " (file:line)". The own name goes last.
 * @param {string} label @param {number} room
 */
function fitted(label, room) {
  if (textWidth(label) <= room) return label;
  if (room < 3) return '';
  const cutting = new Cutting(label, room);
  if (/^\/|.\+0x[\da-f]+$/.test(label)) {
    cutting.shaveStart(0, label.length);
    return String(cutting);
  }
  const place = /:\d+\)$/.test(label) ? label.lastIndexOf(' (') : -1;
  const end = place < 0 ? label.length : place;
  cutting.findBrackets(end);
  let own = 0;
  for (let i = 1; i < end && (cutting.enclosed[i] || !cutting.skip(/(?<!:):(?!:)/y, i)); i++) {
    if (cutting.startsPart(i) && !cutting.skip(MINOR, i)) own = i;
  }
  const ownEnd = Math.min(end, cutting.skip(/[^<([:. ]*/y, cutting.skip(OPERATOR, own) || own + 1));

  cutting.lose(end + 2, label.lastIndexOf('/') + 1);
  for (const {0: scope, index = 0} of label.slice(0, end).matchAll(/[\w\x80-\uffff]+(::)?/g)) {
    const past = index + scope.length;
    if (cutting.excess > 0 && scope.endsWith(':') && cutting.lists[past - 1]) {
      cutting.lose(index, past);
    }
  }
  for (let depth = Cutting.DEEPEST; depth > 0; depth--) cutting.shaveEnd(0, end, depth);
  for (let i = 1, from = 0; i <= own && cutting.excess > 0; i++) {
    if (!cutting.startsPart(i)) continue;
    cutting.lose(from, i);
    from = i;
  }
  cutting.shaveEnd(ownEnd, end, 0);
  cutting.shaveStart(end + 2, label.lastIndexOf(':'));
  if (cutting.excess <= 0) return String(cutting);
  const bare = new Cutting(label.slice(own, ownEnd), room);
  bare.shaveEnd(0, bare.text.length, 0);
  return String(bare);
}

/**
 * By item, 1 where the words match one of its texts. Each list has the texts of all items, and is
 * tried only if those before it have no match. An ellipsis stands for any text. Names are full of
 * characters that mean something in a pattern, so the words are one only if no text holds them.
 * @param {string} words @param {string[][][]} lists
 */
function findNames(words, ...lists) {
  const plain = (/** @type {string} */ text) => text.toLowerCase().replaceAll(' >', '>');
  const pieces = plain(words).split(/…|\.\.\./);
  const tests = [(/** @type {string} */ text) => {
    const whole = plain(text);
    let at = 0;
    return pieces.every(piece => (at = whole.indexOf(piece, at)) >= 0 && (at += piece.length) >= 0);
  }];
  try {
    const pattern = new RegExp(words, 'i');
    tests.push(text => pattern.test(text));
  } catch (notAPattern) {
    // They are only text.
  }
  for (const test of tests) {
    for (const list of lists) {
      const found = Uint8Array.from(list, texts => Number(texts.some(test)));
      if (found.includes(1)) return found;
    }
  }
  return new Uint8Array(lists[0].length);
}
