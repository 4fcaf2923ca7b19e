/**
 * Lays out a graph without cycles from left to right, after Sugiyama. A node's column is the length of the longest path
 * to it. An edge that skips columns gets a thin place of its own in each, so that it never passes behind a node. Each
 * place then lies as near as it can to the mean of those that lead to it.
 */

export const NODE = { width: 190, height: 62 };
const GAP = { across: 56, down: 14 };

/** @typedef {{x: number, y: number, height: number, column: number, sources: Place[]}} Place */

/** @param {Place} place */
function middleOf({ y, height }) {
  return y + height / 2;
}

/** @param {Place} place */
function wishOf({ sources }) {
  return sources.reduce((sum, source) => sum + middleOf(source), 0) / (sources.length || 1);
}

/** @param {Place[]} column Those before it are settled. */
function settle(column) {
  let free = 0;
  for (const place of column.toSorted((one, other) => wishOf(one) - wishOf(other))) {
    place.y = Math.max(wishOf(place) - place.height / 2, free);
    free = place.y + place.height + GAP.down;
  }
}

export class Layers {
  /** @type {Place[][]} */
  #columns = [];
  /** @type {Map<string, Place>} */
  #nodes = new Map();
  /** @type {Map<Place, Place>} The thin place that carries one's edges through the next column. */
  #passages = new Map();
  #sourcesOf;

  /** @param {Map<string, string[]>} sourcesOf For each node, those with an edge to it. */
  constructor(sourcesOf) {
    this.#sourcesOf = sourcesOf;
    for (const name of sourcesOf.keys()) this.placeOf(name);
    this.#columns.forEach(settle);
    this.width = this.#columns.length * (NODE.width + GAP.across) - GAP.across;
    this.height = Math.max(...this.#columns.flat().map(({ y, height }) => y + height));
  }

  /**
   * @param {string} name
   * @returns {Place}
   */
  placeOf(name) {
    const known = this.#nodes.get(name);
    if (known) return known;
    const sources = (this.#sourcesOf.get(name) ?? []).map((source) => this.placeOf(source));
    const column = Math.max(-1, ...sources.map((source) => source.column)) + 1;
    const place = this.#add(
      column,
      NODE.height,
      sources.map((source) => this.#way(source, column).at(-1) ?? source),
    );
    this.#nodes.set(name, place);
    return place;
  }

  /**
   * An edge, as the `d` of a path in SVG.
   * @param {string} source
   * @param {string} target
   */
  pathOf(source, target) {
    const [start, end] = [this.placeOf(source), this.placeOf(target)];
    let level = middleOf(start);
    const curves = [...this.#way(start, end.column), end].map((place) => {
      const [bend, left] = [place.x - GAP.across / 2, level];
      level = middleOf(place);
      return `H${place.x - GAP.across}C${bend} ${left} ${bend} ${level} ${place.x} ${level}`;
    });
    return `M${start.x + NODE.width} ${middleOf(start)}${curves.join("")}`;
  }

  /**
   * The thin places between a node and a column.
   * @param {Place} start
   * @param {number} column
   */
  #way(start, column) {
    const way = [];
    for (let place = start; place.column + 1 < column; way.push(place)) {
      const next = this.#passages.get(place) ?? this.#add(place.column + 1, 0, [place]);
      this.#passages.set(place, next);
      place = next;
    }
    return way;
  }

  /**
   * @param {number} column
   * @param {number} height
   * @param {Place[]} sources
   */
  #add(column, height, sources) {
    const place = { x: column * (NODE.width + GAP.across), y: 0, height, column, sources };
    (this.#columns[column] ??= []).push(place);
    return place;
  }
}
