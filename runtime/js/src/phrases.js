// The phrases that an explanation's windows add up to.

/** @import { Span } from "./index.js" */

const CANDIDATE_PHRASES = 400;
const FAINTEST_PHRASE = 0.03; // as a share of the strongest
const MOST_WIDENING = 12; // characters; scripts without spaces have no word ends to find

/**
 * `sign` is 1 for the phrases that speak for the label, and -1 for those against it.
 * @param {Span[]} widened
 * @param {number} count
 * @param {number} sign
 */
export function strongestPhrases(widened, count, sign) {
  /** @type {(a: Span, b: Span) => number} */
  const strongestFirst = (a, b) => sign * (b.contribution - a.contribution);
  const candidates = widened.toSorted(strongestFirst).slice(0, Math.max(CANDIDATE_PHRASES, count));
  const phrases = candidates.map(({ start, end }) => {
    const inside = widened.filter((span) => span.start >= start && span.end <= end);
    const contribution = inside.reduce((sum, span) => sum + span.contribution, 0);
    return { start, end, contribution, filter: null };
  });
  /** @type {Span[]} */
  const chosen = [];
  for (const phrase of phrases.sort(strongestFirst)) {
    const faintest = FAINTEST_PHRASE * Math.abs(chosen[0]?.contribution ?? 0);
    if (chosen.length >= count || sign * phrase.contribution <= faintest) break;
    if (chosen.every((other) => phrase.end <= other.start || other.end <= phrase.start))
      chosen.push(phrase);
  }
  return chosen;
}

/**
 * Widens each window to whole words, and sums those that then coincide.
 * @param {string[]} characters
 * @param {Span[]} spans
 * @param {(character: string) => boolean} isLetter
 * @returns {Span[]}
 */
export function inWholeWords(characters, spans, isLetter) {
  /** @param {number} at */
  const isLetterAt = (at) => at >= 0 && at < characters.length && isLetter(characters[at]);
  // "don't" is three tokens, but one word to a reader.
  /** @param {number} at */
  const isApostrophe = (at) => characters[at] === "'" || characters[at] === "’";
  /** @param {number} at */
  const inWord = (at) =>
    isApostrophe(at) ? isLetterAt(at - 1) && isLetterAt(at + 1) : isLetterAt(at);
  /**
   * @param {number} from
   * @param {number} step
   */
  function boundary(from, step) {
    for (let at = from; at !== from + step * MOST_WIDENING; at += step) {
      if (!inWord(at - 1) || !inWord(at)) return at;
    }
    return from;
  }
  const totals = new Map();
  for (const span of spans.filter(({ start, end }) => end > start)) {
    const [start, end] = [boundary(span.start, -1), boundary(span.end, 1)];
    const key = `${start} ${end}`;
    const contribution = span.contribution + (totals.get(key)?.contribution ?? 0);
    totals.set(key, { start, end, contribution, filter: null });
  }
  return [...totals.values()];
}
