// A function's hot lines, the sites of its calls, and its annotated source.
/* exported LinesView */
/* global element, longList, section, shareText */

/** So many lines of source stand around each one with samples. */
const CONTEXT = 3;
/** A gap up to this long between such stretches is shown too. */
const LONGEST_GAP = 8;

class LinesView {
  /** @param {Lines} lines @param {Cells} cells */
  constructor(lines, cells) {
    this.lines = lines;
    this.cells = cells;
    /** What the lines are ranked by. */
    this.figures = lines.total || lines.self;
  }

  /** @param {Line} line */
  place({file, number}) {
    return file ? `${this.cells.path(file)}:${number}` : '(no line)';
  }

  /**
   * Heaviest first.
   * @param {number} row
   */
  hottest(row) {
    return this.lines.of(row)
      .sort((a, b) => this.figures.weight(b.index) - this.figures.weight(a.index));
  }

  /** The lines from which one function calls another, such as "a.c:7, 12". */
  sites(/** @type {number} */ caller, /** @type {number} */ callee) {
    const MOST = 3;
    const lines = this.hottest(caller)
      .filter(line => line.calls.some(call => call.target === callee));
    const places = lines.slice(0, MOST).map((line, i) =>
      i && line.file === lines[i - 1].file ? line.number : this.place(line));
    return places.join(', ') + (lines.length > MOST ? ', …' : '');
  }

  /**
   * Links to what a line calls.
   * @param {Line} line
   */
  callees({calls}) {
    const MOST = 8;
    const links = calls.slice(0, MOST).flatMap(({target, measure}, i) => {
      const link = this.cells.link(target);
      link.title += `\n${this.cells.sentence(measure).textContent}`;
      return [i ? ', ' : '→ ', link];
    });
    if (calls.length > MOST) links.push(', …');
    return links.length ? [element('span', 'callee', ...links)] : [];
  }

  /** @param {number} row */
  hotLines(row) {
    const {cells, lines} = this;
    const hottest = this.hottest(row);
    if (!hottest.length) return [];
    const showsSelf = lines.total && !cells.profile.compares;
    const list = longList(hottest, line => {
      const place = Object.assign(element('span', 'place', this.place(line)), {title: line.file});
      const source = lines.sources && lines.sources.get(line.file);
      const text = (source && source.text[line.number - 1]) || '';
      const doubt = text && source && source.doubt;
      const quote = element('span', 'callee faint', doubt ? '(may not fit) ' : '', text.trim());
      if (doubt) quote.title = `${line.file}: ${doubt}`;
      const name = element('span', 'name', place, ...this.callees(line), quote);
      return element('li', 'row', cells.label([name]),
        showsSelf ? cells.figure(lines.self.measure(line.index).now, 'self') : '',
        ...cells.inList(this.figures.measure(line.index)));
    });
    const columns = showsSelf ? 'self and total' : lines.total ? 'total' : 'self';
    return [section('hot-lines', 'Hot lines', `${columns}, as shares of all`, list)];
  }

  /**
   * The numbers of the lines to show, with 0 for each stretch that is left out.
   * @param {number[]} wanted @param {number} last the file's last line
   */
  static stretches(wanted, last) {
    const shown = [];
    let next = 1;
    for (const number of wanted.filter(each => each <= last).sort((a, b) => a - b)) {
      if (!shown.length || number - CONTEXT - next > LONGEST_GAP) {
        if (shown.length) shown.push(0);
        next = Math.max(number - CONTEXT, 1);
      }
      while (next <= Math.min(number + CONTEXT, last)) shown.push(next++);
    }
    return shown;
  }

  /** @param {Source} source @param {Line[]} sampled @param {number[]} more lines to show */
  annotate(source, sampled, more, /** @type {number} */ heaviest) {
    const columns = [this.lines.self, ...this.lines.total ? [this.lines.total] : []];
    const byNumber = new Map(sampled.map(line => [line.number, line]));
    const numbers = LinesView.stretches([...byNumber.keys(), ...more], source.text.length);
    const code = element('div', 'code');
    for (const number of numbers) {
      const line = byNumber.get(number);
      const shares = columns.map(figures => element('span', 'share',
        line && figures.weight(line.index) ? shareText(figures.measure(line.index).now) : ''));
      const statement = element('span', 'statement',
        element('span', 'text', source.text[number - 1] || ''), ...line ? this.callees(line) : []);
      const drawn = element('div', '', ...shares, element('span', 'number', `${number || '⋮'}`),
        statement);
      const heat = line ? Math.sqrt(Math.max(this.figures.weight(line.index) / heaviest, 0)) : 0;
      drawn.style.setProperty('--part', `${40 * heat}%`);
      code.append(drawn);
    }
    return code;
  }

  /**
   * The function's own file first, and then those whose code was inlined.
   * @param {number} row
   */
  source(row) {
    const {sources, profile: {main}} = this.lines;
    const lines = this.hottest(row).filter(line => line.file);
    if (!sources || !lines.length) return [];
    const own = main.file(row);
    const heaviest = this.figures.weight(lines[0].index) || 1;
    const files = [...new Set(lines.map(line => line.file))]
      .sort((a, b) => Number(b === own) - Number(a === own));
    return files.map(file => {
      const source = sources.get(file);
      if (!source || !source.text.length) {
        return section('', file, '', element('p', 'empty', source
          ? 'This file was not found when the page was made.'
          : 'The page holds the source of listed functions only.'));
      }
      const first = file === own ? [main.lineNumbers[row]] : [];
      const content =
        this.annotate(source, lines.filter(line => line.file === file), first, heaviest);
      const doubt = source.doubt ? `may not fit (${source.doubt}); ` : '';
      const columns = this.lines.total ? 'self and total' : 'self';
      return section('', file, doubt + columns, content);
    });
  }
}
