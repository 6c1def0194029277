"use strict";

function folded(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replace(/[’‘]/g, "'").toLowerCase();
}

// As tsv.py: a row is one line, and no text is one that a spreadsheet would run.
function asText(cell) {
  return cell.replace(/[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/g, " ").replace(/^(\s*(?:[=+@]|-(?:\d*\D|$)))/, "'$1");
}

// A table's data, and which of its rows a search, filters and a sort leave. A row is its number.
class Rows {
  constructor(table) {
    Object.assign(this, table);
    for (const [name, column] of Object.entries(this.data)) {
      if (column.levels) this.data[name] = column.codes.map((code) => column.levels[code]);
    }
    this.names = this.data[this.columns[0].name];
    this.shown = this.columns.filter((column) => column.place === "table");
  }

  column(name) {
    return this.columns.find((column) => column.name === name);
  }

  text({ name, digits, interval }, row) {
    const [low, high] = (interval ?? []).map((bound) => this.data[bound][row]);
    return withInterval(this.data[name][row], low, high, digits);
  }

  option({ options, name }, state) {
    return options.find(({ value }) => value === state[name]) ?? options[0];
  }

  filtered(state) {
    let rows = d3.range(this.names.length);
    for (const filter of this.filters) {
      const values = this.data[filter.column];
      if (filter.options) {
        const { matches } = this.option(filter, state);
        if (matches) rows = rows.filter((i) => matches.includes(values[i]));
      } else {
        const [least, most] = ["min", "max"].map((end) => parseFloat(state[end]));
        rows = rows.filter((i) => !(values[i] < least) && !(values[i] > most));
      }
    }
    return rows;
  }

  // "-name" sorts downwards. Empty cells come last either way.
  sorted(rows, sort = "") {
    const column = this.column(sort.replace(/^-/, ""));
    if (!column) return rows;
    const values = this.data[column.name];
    const sign = sort.startsWith("-") ? -1 : 1;
    const order = column.digits === null ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    const full = rows.filter((i) => known(values[i])).sort((a, b) => sign * order(values[a], values[b]));
    return full.concat(rows.filter((i) => !known(values[i])));
  }

  // The word itself, then the lemmas that have it as a form, then words that begin with it.
  // Letters inside a word match only beside a *, so "went" does not find "twenty".
  found(rows, search = "") {
    const query = folded(search.trim());
    if (!query) return rows;
    this.keys ??= this.names.map(folded);
    this.forms ??= this.data.forms?.map((forms) => `, ${folded(forms)},`);
    const parts = query.split(/\*+/).map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, "\\$&"));
    const pattern = new RegExp(parts.length > 1 ? `^${parts.join(".*")}$` : `(^|[ -])${parts[0]}`);
    const tests = [(i) => this.keys[i] === query, (i) => this.forms?.[i].includes(`, ${query},`), (i) => pattern.test(this.keys[i])];
    const ranks = d3.group(rows, (i) => tests.findIndex((test) => test(i)));
    return tests.flatMap((_, rank) => ranks.get(rank) ?? []);
  }

  save(rows) {
    const columns = this.columns.filter((column) => column.place !== "panel");
    const cell = (value) => (typeof value === "string" ? asText(value) : value);
    const lines = rows.map((i) => columns.map(({ name }) => cell(this.data[name][i])));
    const text = `${d3.tsvFormatRows([columns.map(({ name }) => asText(name)), ...lines])}\n`;
    // Excel takes a file for UTF-8 only by its byte order mark.
    const mark = /[^\0-\x7f]/.test(text) ? "\ufeff" : "";
    download(new Blob([mark, text], { type: "text/tab-separated-values" }), this.title, "tsv");
  }
}
