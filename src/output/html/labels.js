// How the page and the SVG flame graph cut names. An SVG must be whole without its script, so svg.c
// cuts them by the same rules, and a test compares the two.
'use strict';
/* exported keepsEnd, fitted */

/**
 * Whether a name that must be cut loses its front: the end of a path, a scope or an address
 * says more.
 * @param {string} name
 */
function keepsEnd(name) {
  return /^\/|\+0x/.test(name) || (name.includes('::') && !name.endsWith(']'));
}

/**
 * A label in so many characters.
 * @param {string} label @param {number} room
 */
function fitted(label, room) {
  const letters = Array.from(label);
  if (letters.length <= room) return label;
  if (room < 3) return '';
  return keepsEnd(label) ? `…${letters.slice(1 - room).join('')}`
    : `${letters.slice(0, room - 1).join('')}…`;
}
