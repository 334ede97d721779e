// The best pairs, sorted by any column. Rows are added a page at a time.
const PAGE = 200;

class PairTable {
  // A column is [title, what it is sorted by, what it shows], each of a row.
  constructor(rows, columns, pointAt, choose) {
    Object.assign(this, { rows, columns, pointAt, choose, chosen: null });
    this.body = document.querySelector("#table tbody");
    this.range = document.querySelector("#range");
    this.more = document.querySelector("#more");
    for (const [title, key] of columns) {
      const cell = document.querySelector("#table thead tr").appendChild(document.createElement("th"));
      cell.appendChild(document.createElement("button")).textContent = title;
      cell.onclick = () => this.sort(cell, key);
    }
    for (const name of new Set(rows.map((row) => row.range))) this.range.add(new Option(name));
    this.range.onchange = () => this.fill();
    this.more.onclick = () => this.extend();
    this.body.onpointerleave = () => pointAt(null);
    this.fill();
  }

  sort(cell, key) {
    const sign = cell.ariaSort === "ascending" ? -1 : 1;
    for (const other of cell.parentNode.children) other.ariaSort = null;
    cell.ariaSort = sign > 0 ? "ascending" : "descending";
    this.rows.sort((a, b) => sign * (key(a) - key(b)) || a.rank - b.rank);
    this.fill();
  }

  fill() {
    this.shown = this.rows.filter((row) => [row.range, ""].includes(this.range.value));
    this.body.replaceChildren();
    this.extend();
  }

  extend() {
    for (const row of this.shown.slice(this.body.rows.length, this.body.rows.length + PAGE)) {
      const line = Object.assign(this.body.insertRow(), { tabIndex: 0, pair: row.pair });
      for (const [, , text] of this.columns) line.insertCell().textContent = text(row);
      line.classList.toggle("wrong", row.isWrong);
      line.onpointerenter = () => this.pointAt(row.pair);
      line.onfocus = () => this.choose(row.pair);
    }
    this.more.hidden = this.body.rows.length === this.shown.length;
    this.mark(this.chosen);
  }

  mark(pair) {
    this.chosen = pair;
    for (const line of this.body.rows) {
      line.classList.toggle("chosen", Boolean(pair?.includes(line.pair[0]) && pair.includes(line.pair[1])));
    }
  }
}

