"use strict";

const PAGE = 25;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// What a keyboard types finds what a word processor wrote: case, accents, quotes and dashes do not count.
const fold = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u00ad\u200b-\u200f]/g, "")
    .replace(/[‘’‚‛ʼ′]/g, "'")
    .replace(/[“”„‟«»]/g, '"')
    .replace(/[‐-―−]/g, "-");

// One list shows a page of its matching rows at a time, so that a search of 10,000 stays quick.
function paged(list) {
  const [box, more, expand] = [".paged", ".more", ".expand"].map((selector) => list.querySelector(selector));
  const rows = [...box.children];
  let matches = rows;
  let shown = [];

  function show(most) {
    for (const row of shown) row.classList.remove("shown");
    shown = matches.slice(0, most);
    for (const row of shown) row.classList.add("shown");
    const [some, found] = [shown.length, matches.length].map((n) => n.toLocaleString("en"));
    list.querySelector("output").textContent = shown.length < rows.length ? `Showing ${some} of ${found}` : "";
    more.hidden = shown.length === matches.length;
    list.hidden = !matches.length;
    relabel();
  }

  const allOpen = () => shown.every((row) => row.open);
  function relabel() {
    if (expand) expand.textContent = allOpen() ? "Collapse all" : "Expand all";
  }

  box.addEventListener("toggle", relabel, true);
  expand?.addEventListener("click", () => {
    const open = !allOpen();
    for (const row of shown) row.open = open;
  });
  more.addEventListener("click", () => {
    const next = shown.length;
    show(next + 4 * PAGE);
    shown[next].querySelector("summary").focus();
  });
  return (test) => {
    matches = rows.filter(test);
    show(PAGE);
    return matches;
  };
}

// The address holds the search, the filters and a linked item, so that Back, a reload and a link all agree.
function browse(area) {
  const controls = all(".filters [name]", area);
  const [box, ...selects] = controls;
  const lists = all(".list", area).map(paged);
  const texts = new Map();
  let linked;

  function textOf(row) {
    if (!texts.has(row)) {
      const parts = all(".id, .slice, .why, .text, .check, .remark, .about", row).map((each) => each.textContent);
      texts.set(row, fold(parts.join("\n")));
    }
    return texts.get(row);
  }

  function search() {
    const words = fold(box.value).split(/\s+/).filter(Boolean);
    const chosen = selects.filter((select) => select.value);
    const test = (row) =>
      linked
        ? row.dataset.item === linked
        : chosen.every((select) => row.dataset[select.name] === select.value) &&
          words.every((word) => textOf(row).includes(word));
    const found = lists.flatMap((filter) => filter(test));
    area.querySelector(".nothing").hidden = found.length > 0;
    return found;
  }

  function follow() {
    const state = new URLSearchParams(location.hash.slice(1));
    linked = state.get("item");
    for (const control of controls) control.value = state.get(control.name) ?? "";
    for (const select of selects) select.selectedIndex = Math.max(select.selectedIndex, 0);
    if (linked) box.value = linked;
    const found = search();
    if (linked) for (const row of found) row.open = true;
    if (linked) found[0]?.querySelector("summary").focus({ preventScroll: true });
    const isFirst = area === document.querySelector(".browse"); // A page has one for each dataset.
    if (location.hash.includes("=") && (found.length || isFirst)) area.scrollIntoView();
  }

  area.querySelector(".filters").addEventListener("input", () => {
    linked = null;
    search();
    const state = new URLSearchParams(controls.filter((c) => c.value).map((c) => [c.name, c.value]));
    // Safari throws after 100 changes of the address in ten seconds. The list is right all the same.
    try {
      history.replaceState(null, "", `#${state}`);
    } catch {}
  });
  addEventListener("hashchange", follow);
  addEventListener("pageshow", follow);
  addEventListener("click", (event) => event.target.closest("a")?.href === location.href && follow());
  follow();
}

all(".browse").forEach(browse);

// Paper cannot be clicked.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("details:not([open], .item, .paged > :not(.shown))");
  for (const row of openedForPrint) row.open = true;
});
addEventListener("afterprint", () => {
  for (const row of openedForPrint) row.open = false;
});
