"use strict";
const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
root.classList.add("scripted");

// Each bar of filters names the items that it shows and hides.
function applyFilters(bar) {
  const words = bar.querySelector("input").value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = all("select", bar).filter((select) => select.selectedIndex > 0);
  const items = all(bar.dataset.for);
  for (const item of items) {
    const text = words.length ? searchedText(item) : "";
    item.hidden = !(
      chosen.every((select) => item.dataset[select.name].split(",").includes(select.value)) &&
      words.every((word) => text.includes(word))
    );
  }
  const shown = items.filter((item) => !item.hidden).length;
  bar.querySelector("output").textContent = `${shown} of ${items.length}`;
}

// The messages around a finding are left out, since most findings have the same ones.
function searchedText(item) {
  const parts = item.matches(".finding") ? all("summary, dl", item) : [item];
  return parts.map((part) => part.textContent).join(" ").toLowerCase();
}

function chooseStep(step) {
  const session = step.closest(".session");
  const messages = all("figure", session);
  all(".step", session).forEach((other, index) => {
    other.setAttribute("aria-pressed", other === step);
    other.tabIndex = other === step ? 0 : -1;
    messages[index].hidden = other !== step;
  });
  scrollToMark(session);
}

function scrollToMark(within) {
  const mark = within.querySelector("figure:not([hidden]) mark");
  if (mark) mark.parentElement.scrollTop = mark.offsetTop - mark.parentElement.clientHeight / 3;
}

function showFinding(finding) {
  if (finding.hidden) {
    const bar = document.querySelector("#findings .filters");
    bar.querySelector("input").value = "";
    for (const select of all("select", bar)) select.selectedIndex = 0;
    applyFilters(bar);
  }
  finding.open = true;
  finding.querySelector("summary").focus({ preventScroll: true });
  finding.scrollIntoView();
}

function followLink(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.matches(".finding")) showFinding(target);
}

function neighbour(selector, within, offset) {
  const items = all(selector, within);
  const index = items.indexOf(document.activeElement.closest(selector));
  return items[index < 0 ? 0 : index + offset];
}

function moveToFinding(offset) {
  const finding = neighbour(".finding:not([hidden])", document, offset);
  if (finding) showFinding(finding);
}

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
}

const KEYS = {
  j: () => moveToFinding(1),
  k: () => moveToFinding(-1),
  t: switchTheme,
  "/": () => document.querySelector(".filters input")?.focus(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const offset = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
  } else if (offset && event.target.matches(".step")) {
    event.preventDefault();
    const step = neighbour(".step", event.target.parentElement, offset);
    step?.focus();
    step?.click();
  } else if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.closest(".step")) chooseStep(target.closest(".step"));
  if (target.closest("#theme")) switchTheme();
  // A second click on one link changes no address, and so fires no `hashchange`.
  if (target.closest("a[href^='#']")) followLink(target.closest("a").hash);
});
document.addEventListener("toggle", ({ target }) => target.open && scrollToMark(target), true);
addEventListener("hashchange", () => followLink(location.hash));

const outcome = document.querySelector("select[name=outcome]");
if (outcome) outcome.value = "judged";
for (const bar of all(".filters")) {
  bar.addEventListener("input", () => applyFilters(bar));
  applyFilters(bar);
}
all(".finding[open]").forEach(scrollToMark);
followLink(location.hash);
