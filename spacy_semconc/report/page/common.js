"use strict";
// Users' text reaches the page as text nodes only. Nothing here sets innerHTML.

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function note(text) {
  return text && element("p", { className: "note" }, text);
}

function known(value) {
  return value !== null && value !== undefined && value !== "";
}

// Halves go to the even number, as in the findings that Python wrote.
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0, roundingMode: "halfEven" });

// `digits` are those of a Column in tables.py.
function formatted(value, digits) {
  if (!known(value)) return "";
  if (digits === null) return value;
  if (digits === "%") return value > 0 && value < 0.005 ? "<1%" : `${WHOLE.format(100 * value)}%`;
  if (digits === "p") return value < 0.001 ? "< 0.001" : value.toFixed(value < 0.1 ? 3 : 2);
  return d3.format(digits === "rank" ? ",~f" : `,.${digits}f`)(value);
}

function withInterval(value, low, high, digits) {
  const shown = (x) => formatted(x, digits);
  return known(value) && known(low) ? `${shown(value)} (${shown(low)} to ${shown(high)})` : shown(value);
}

function download(blob, title, extension) {
  const href = URL.createObjectURL(blob);
  const name = title.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 80);
  element("a", { href, download: `${name || "report"}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// What the page shows is kept in its address, so that a link, a reload and Back show the same.
class Address {
  constructor(onChange) {
    this.onChange = onChange;
    this.read();
    addEventListener("popstate", () => {
      this.read();
      onChange();
    });
  }

  read() {
    this.state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    this.typing = null;
  }

  // All the keys typed into one field, named by `typing`, are one step for Back.
  go(changes, typing = null) {
    const before = String(new URLSearchParams(this.state));
    this.state = Object.fromEntries(Object.entries({ ...this.state, ...changes }).filter(([, x]) => known(x)));
    const after = String(new URLSearchParams(this.state));
    if (after === before) return;
    try {
      history[typing && typing === this.typing ? "replaceState" : "pushState"](null, "", `#${after}`);
    } catch (error) {
      // A notebook's frame has no address of its own.
      if (error.name !== "SecurityError") throw error;
    }
    this.typing = typing;
    this.onChange();
  }
}
