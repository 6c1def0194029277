"use strict";
const PAGE_ROWS = 20;
const HEADINGS = -1;

// One page of rows at a time. The table is one Tab stop, and the arrow keys move within it.
class Table {
  constructor(data, { onSort, onOpen }) {
    Object.assign(this, { data, onSort, onOpen, rows: [], sort: "", chosen: null, first: 0, at: 0, across: 0 });
    this.heads = data.shown.map((column, n) => element("th", {
      className: this.kind(column, column.label), title: column.help, scope: "col",
      onclick: () => this.press(HEADINGS, n),
    }, column.label));
    this.body = element("tbody");
    this.count = element("span", { className: "note", role: "status" });
    const turn = (label, pages) => element("button", { onclick: () => this.turn(pages) }, label);
    this.buttons = [turn("Previous", -1), turn("Next", 1)];
    const save = element("button", { title: "Save these rows, of all pages, as a .tsv file", onclick: () => data.save(this.rows) }, "Save table");
    const table = element("table", { role: "grid", ariaLabel: data.title, onkeydown: (event) => this.key(event) },
      element("thead", {}, element("tr", {}, this.heads)), this.body);
    this.nodes = [element("div", { className: "scroll" }, table), element("div", { className: "bar" }, this.count, this.buttons, save)];
  }

  // Only a word that might push a column out of sight may break in its middle.
  kind({ digits }, text) {
    return `${digits === null ? "" : "number"} ${/\S{16}/.test(text) && !this.data.wide ? "long" : ""}`;
  }

  show(rows, sort = "") {
    Object.assign(this, { rows, sort, first: 0, at: this.heads.includes(document.activeElement) ? HEADINGS : 0 });
    this.data.shown.forEach(({ name }, n) => {
      this.heads[n].ariaSort = sort === name ? "ascending" : sort === `-${name}` ? "descending" : null;
    });
    this.draw();
  }

  // Marks a row, and with `follow` turns to its page.
  mark(row, follow) {
    this.chosen = row;
    const place = this.rows.indexOf(row);
    if (follow && place >= 0) this.moveTo(place);
    else this.draw();
  }

  moveTo(place) {
    this.at = Math.max(HEADINGS, Math.min(place, this.rows.length - 1));
    if (this.at >= 0) this.first = this.at - (this.at % PAGE_ROWS);
    this.draw();
  }

  turn(pages) {
    const first = this.first + pages * PAGE_ROWS;
    if (first >= 0 && first < this.rows.length) this.moveTo(first);
  }

  // A heading sorts upwards, then downwards, and then puts the rows back as they were.
  press(place, across = this.across) {
    Object.assign(this, { at: place, across });
    this.draw();
    if (place !== HEADINGS) return this.onOpen?.(this.rows[place]);
    const { name } = this.data.shown[across];
    this.onSort(this.sort === name ? `-${name}` : this.sort === `-${name}` ? "" : name);
  }

  key(event) {
    if (event.altKey || event.metaKey) return;
    const sideways = (step) => {
      this.across = Math.max(0, Math.min(this.across + step * (this.at === HEADINGS), this.heads.length - 1));
      this.moveTo(HEADINGS);
    };
    const act = {
      ArrowDown: () => this.moveTo(this.at === HEADINGS ? this.first : this.at + 1),
      ArrowUp: () => this.moveTo(this.at - 1),
      PageDown: () => this.moveTo(this.at + PAGE_ROWS),
      PageUp: () => this.moveTo(Math.max(this.at - PAGE_ROWS, 0)),
      Home: () => this.moveTo(0),
      End: () => this.moveTo(Infinity),
      ArrowLeft: () => sideways(-1),
      ArrowRight: () => sideways(1),
      Enter: () => this.press(this.at),
      " ": () => this.press(this.at),
    }[event.key];
    if (!act) return;
    event.preventDefault();
    act();
    document.activeElement.scrollIntoView({ block: "nearest" });
  }

  draw() {
    const focused = this.nodes[0].contains(document.activeElement);
    const rows = this.rows.slice(this.first, this.first + PAGE_ROWS);
    if (!rows.length) this.at = HEADINGS;
    const cell = (column, row) => {
      const text = this.data.text(column, row);
      return element("td", { className: this.kind(column, text) }, column.name === "verdict" ? badge(text) : text);
    };
    this.body.replaceChildren(...rows.map((row, n) => element("tr", {
      className: this.onOpen ? "opens" : "", tabIndex: this.first + n === this.at ? 0 : -1,
      ariaSelected: this.onOpen ? String(row === this.chosen) : null, onclick: () => this.press(this.first + n),
    }, this.data.shown.map((column) => cell(column, row)))));
    this.heads.forEach((head, n) => { head.tabIndex = this.at === HEADINGS && n === this.across ? 0 : -1; });
    if (focused) this.nodes[0].querySelector("[tabindex='0']").focus({ preventScroll: true });
    const [from, to, all] = [this.first + 1, this.first + rows.length, this.rows.length].map((x) => formatted(x, 0));
    this.count.textContent = rows.length ? `${from} to ${to} of ${all}` : "";
    // A button that was really disabled would drop the keyboard's place.
    [this.first === 0, this.first + PAGE_ROWS >= this.rows.length].forEach((spent, n) => {
      Object.assign(this.buttons[n], { ariaDisabled: String(spent), hidden: this.rows.length <= PAGE_ROWS });
    });
  }
}

function badge(text) {
  const node = text && element("span", { className: "badge" }, text);
  if (node) node.dataset.verdict = text;
  return node;
}
