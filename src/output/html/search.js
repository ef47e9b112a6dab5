// Which rows a search asks for.
/* exported findMatches, exactMatch */

/**
 * A row's own file, and those that code was inlined into it from.
 * @param {Table} table @param {number} row
 */
function filesOf(table, row) {
  const {lines, main} = table.profile;
  const files = new Set([table.file(row)]);
  if (lines && table === main) {
    for (let i = lines.starts[row]; i < lines.starts[row + 1]; i++) files.add(lines.file(i));
  }
  return [...files];
}

/**
 * By row, 1 where it matches; null if nothing is searched for. Names are full of characters that
 * mean something in a pattern, so the words are a pattern only if nothing holds them as text.
 * @param {Table} table @param {string} words
 */
function findMatches(table, words) {
  const [, field, wanted] = /** @type {string[]} */ (/^(?:(image|file):(?!:))?(.*)$/s
    .exec(words.trim()));
  if (!wanted) return null;
  const texts = table.names.map((name, row) =>
    field === 'image' ? [table.image(row)] : field === 'file' ? filesOf(table, row) : [name]);
  const lower = wanted.toLowerCase();
  const asText = Uint8Array.from(texts, each =>
    Number(each.some(text => text.toLowerCase().includes(lower))));
  if (asText.includes(1)) return asText;
  try {
    const pattern = new RegExp(wanted, 'i');
    return Uint8Array.from(texts, (each, row) =>
      Number(each.some(text => pattern.test(text)) ||
        (!field && pattern.test(table.shortName(row)))));
  } catch (notAPattern) {
    return asText;
  }
}

/**
 * The first of these rows that has just that name, if need be in another case or without its scope.
 * @param {Table} table @param {number[]} rows @param {string} words
 */
function exactMatch(table, rows, words) {
  const wanted = words.trim();
  /** @type {((name: string) => boolean)[]} */
  const tests = [name => name === wanted, name => name.toLowerCase() === wanted.toLowerCase(),
    name => name.endsWith(`::${wanted}`)];
  return tests.map(test => rows.find(row => test(table.names[row]) || test(table.shortName(row))))
    .find(row => row !== undefined);
}
