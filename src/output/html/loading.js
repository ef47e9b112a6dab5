// Unpacks the data that page.c has written.
/* exported loadProfile */
/* global Profile */

/**
 * The reverse of put_packed().
 * @param {string} text @returns {PackedNumbers}
 */
function numbersOf(text) {
  const BITS = 5, LAST_DIGITS = 40, OTHER_DIGITS = 94, LEAST_NUMBER = -2;
  const numbers = new Int32Array(text.length);
  let count = 0;
  for (let i = 0, number = 0, shift = 0; i < text.length; i++) {
    const letter = text.charCodeAt(i);
    if (letter >= OTHER_DIGITS) {
      number |= (letter - OTHER_DIGITS) << shift;
      shift += BITS;
    } else {
      numbers[count++] = (number | (letter - LAST_DIGITS) << shift) + LEAST_NUMBER;
      number = shift = 0;
    }
  }
  return numbers.subarray(0, count);
}

/**
 * Puts each PackedNumbers in place of its text. A reviver of JSON.parse() would visit every value.
 * @param {any} value @returns {any}
 */
function withNumbers(value) {
  if (!value || typeof value !== 'object') return value;
  if (typeof value.numbers === 'string') return numbersOf(value.numbers);
  if (Array.isArray(value) && typeof value[0] !== 'object') return value;
  for (const key of Object.keys(value)) value[key] = withNumbers(value[key]);
  return value;
}

/**
 * Fails if the text is not whole.
 * @param {Element} piece
 */
function unpack(piece) {
  const text = atob(piece.textContent || '');
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const inflater = new (/** @type {any} */ (window).DecompressionStream)('deflate');
  const stream = /** @type {ReadableStream} */ (new Response(bytes).body).pipeThrough(inflater);
  return new Response(stream).arrayBuffer();
}

/**
 * Fails if a piece is missing.
 * @param {string} name the class of the elements that hold the pieces
 */
async function loadProfile(name) {
  const pieces = await Promise.all(Array.from(document.getElementsByClassName(name), unpack));
  return new Profile(withNumbers(await new Response(new Blob(pieces)).json()));
}
