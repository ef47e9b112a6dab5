// Zoom and search for the flame graph of svg.c. It adds its own controls, so that a picture
// without scripts shows none that would not work.
/* global findNames, fitted */
{
  const graph = /** @type {HTMLElement} */ (document.getElementById('boxes'));
  const margin = Number(graph.dataset.margin);
  const fullWidth = Number(graph.dataset.width);
  const character = Number(graph.dataset.character);
  /** Starts and parts are fractions of the root, rounded to seven digits. */
  const SLACK = 3e-7;
  const GAP = '\u2003';

  /** @param {Element} parent @param {string} tag @param {Record<string, string|number>} values */
  const add = (parent, tag, values) => {
    const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
    for (const [name, value] of Object.entries(values)) made.setAttribute(name, String(value));
    return parent.appendChild(made);
  };

  const boxes = Array.from(graph.querySelectorAll('g'), group => {
    const rect = /** @type {SVGRectElement} */ (group.querySelector('rect'));
    const {start, part, name = '', label = name, bare = label} = group.dataset;
    const y = Number(rect.getAttribute('y'));
    return {group, rect, y, name, label, bare, start: Number(start), part: Number(part)};
  });
  /** @typedef {typeof boxes[number]} SvgBox */

  const tools = add(document.documentElement, 'text',
    {id: 'tools', x: margin + fullWidth, y: 24, 'text-anchor': 'end', 'font-size': 13});
  const found = add(tools, 'tspan', {class: 'found'});
  const next = add(tools, 'tspan', {id: 'next'});
  const reset = add(tools, 'tspan', {id: 'reset'});
  const searcher = add(tools, 'tspan', {id: 'search'});
  /**
   * The matches that lie in no other one, widest first.
   * @type {SvgBox[]}
   */
  let matches = [];
  let zoomed = boxes[0];
  let words = '';

  /** @param {SvgBox} outer @param {SvgBox} inner */
  const holds = (outer, inner) => outer.y <= inner.y && inner.start >= outer.start - SLACK &&
    inner.start + inner.part <= outer.start + outer.part + SLACK;

  /** @param {SvgBox} box @param {number} x @param {number} width */
  const place = ({group, rect, y, label}, x, width) => {
    rect.setAttribute('x', String(x));
    rect.setAttribute('width', String(width > 3 ? width - 0.6 : width));
    const text = group.querySelector('text') || add(group, 'text', {y: y + 13});
    text.setAttribute('x', String(x + 3));
    text.textContent = fitted(label, Math.floor((width - 6) / character));
  };

  /** @param {SvgBox} target */
  const zoom = target => {
    zoomed = target;
    reset.textContent = target === boxes[0] ? '' : `${GAP}Reset zoom`;
    const scale = fullWidth / target.part;
    for (const box of boxes) {
      const isAbove = box !== target && holds(box, target);
      const isInside = holds(target, box);
      box.group.style.display = isAbove || isInside ? '' : 'none';
      box.group.classList.toggle('above', isAbove);
      if (isAbove) place(box, margin, fullWidth);
      else if (isInside) place(box, margin + (box.start - target.start) * scale, box.part * scale);
    }
  };

  const findBoxes = () => {
    const frames = boxes.slice(1);
    const marks = findNames(words, frames.map(box => [box.label, box.bare]),
      frames.map(box => [box.name]));
    return frames.filter((_, i) => marks[i]);
  };

  /** @param {string} wanted */
  const search = wanted => {
    words = wanted;
    const all = new Set(words ? findBoxes() : []);
    for (const box of boxes) box.group.classList.toggle('match', all.has(box));
    matches = [];
    // A box comes before all that it holds.
    for (const box of all) {
      if (!matches.length || !holds(matches[matches.length - 1], box)) matches.push(box);
    }
    matches.sort((a, b) => b.part - a.part);
    const share = matches.reduce((sum, box) => sum + box.part, 0) * Number(graph.dataset.share);
    found.textContent = words && `Matched: ${(100 * share).toFixed(2)}%`;
    next.textContent = matches.length ? `${GAP}Next match` : '';
    searcher.textContent = GAP + (words ? 'Reset search' : 'Search');
  };

  const ask = () => {
    const answer = prompt('Search for a name or a regular expression', words);
    if (answer !== null) search(answer);
  };

  const zoomToNext = () => {
    if (!matches.length) return;
    zoom(matches[(matches.indexOf(zoomed) + 1) % matches.length]);
    zoomed.rect.scrollIntoView({block: 'nearest'});
  };

  for (const box of boxes) box.group.addEventListener('click', () => zoom(box));
  reset.addEventListener('click', () => zoom(boxes[0]));
  next.addEventListener('click', zoomToNext);
  searcher.addEventListener('click', () => words ? search('') : ask());
  addEventListener('keydown', event => {
    if (event.key === '/' || (event.key === 'f' && (event.ctrlKey || event.metaKey))) ask();
    else if (event.key === 'Enter') zoomToNext();
    else if (event.key === 'Escape' && boxes.length) zoom(boxes[0]);
    else return;
    event.preventDefault();
  });
  graph.classList.add('live');
  search('');
}
