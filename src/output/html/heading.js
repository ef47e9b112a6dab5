// What a reader must know before any figure: the command, its warnings, and what the signs mean.
/* exported showOrigin, showTitle */
/* global byId, element, figureText, percent */

/** @param {Profile} profile */
function legendOf({packed, compares, main, hasStacks, whole}) {
  const sides = packed.classes.flatMap(({now, base}) => compares ? [now, base] : [now]);
  const parts = [];
  if (compares) {
    parts.push(
      element('span', '', element('span', 'grew', 'red grew'), ', ',
        element('span', 'shrank', 'blue shrank'), packed.byCost ? '' : ', in points of share'),
      '* beyond noise');
  }
  if (packed.tables.some(table => table.bounded.length)) parts.push('≤ at most');
  if (main.unknown.size || (compares && sides.some(side => !side.knowsCalls)) ||
      main.packed.self.some(({base}) => base && base.unlisted.length)) {
    parts.push('? not in the input');
  }
  if (main.self.wholes && main.self.wholes.weight(0) !== whole.weight(0)) {
    parts.push('self is a share of what -i and -e leave');
  }
  if (hasStacks && packed.filtered) parts.push('graphs hold only the stacks that -i and -e leave');
  if (!compares && main.image(0)) parts.push('colours go by image');
  return parts.map(part => element('span', '', part));
}

/** @param {Profile} profile */
function showOrigin(profile) {
  const {command, machine, gate, gateVerdict, verdict, notices, classes} = profile.packed;
  byId('gate').replaceChildren(...gate.map((line, i) => element('li', i ? '' : gateVerdict, line)));
  byId('command').textContent = command && `opreport-like ${command.trim()}`;
  byId('machine').textContent = machine;
  byId('notices').replaceChildren(
    ...verdict.map((line, i) => element('li', i < classes.length ? 'verdict' : '', line)),
    ...notices.map(line => element('li', line.startsWith('warning') ? 'warning' : '', line)));
  byId('legend').replaceChildren(...legendOf(profile));
}

/**
 * The chosen class and its total.
 * @param {Profile} profile
 */
function showTitle(profile) {
  const {now, base} = profile.whole.measure(0);
  const unlisted = profile.unlisted.measure(0).now.share;
  const label = profile.class.label === 'unknown' ? 'Profile' : profile.class.label;
  // A verdict has the baseline's total already.
  const before = base && !profile.packed.verdict.length && figureText(base);
  const more = [figureText(now), profile.packed.elapsed, before && `was ${before}`,
    unlisted > 0 && `${percent(unlisted)} unlisted`].filter(Boolean).map(part => ` · ${part}`);
  byId('title').replaceChildren(label, element('span', 'faint', ...more));
  document.title = byId('title').textContent || '';
}
