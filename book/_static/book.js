// What the theme leaves undone. The styles that go with it are at the end of book.css.

// sphinx-togglebutton understands a click on a box's title, but not on anything inside the title.
function passClickToTitle(click) {
  const title = click.target.closest(".toggle > .admonition-title");
  if (!title || click.target === title) return;
  click.preventDefault();
  click.stopPropagation();
  title.click();
}

// A phone draws no scroll bar, so mark whatever is wider than its room.
function markWhatScrolls(article) {
  const formulas = [...article.querySelectorAll("span.math")];
  const tooWide = (formula) => {
    const line = formula.closest("p, li, dd, td, th, div");
    return formula.querySelector("mjx-math")?.offsetWidth > line.clientWidth;
  };
  const wide = new Set(formulas.filter(tooWide));
  for (const formula of formulas) formula.classList.toggle("wide", wide.has(formula));

  const boxes = [...article.querySelectorAll("div, pre, table, span.math, mjx-container")];
  const scrolls = (box) =>
    box.scrollWidth > box.clientWidth + 2 && /auto|scroll/.test(getComputedStyle(box).overflowX);
  for (const box of boxes) box.classList.remove("scrolls"); // the mark changes what is measured
  for (const box of boxes.filter(scrolls)) {
    box.classList.add("scrolls");
    box.tabIndex = 0;
  }
}

function enlarge(image) {
  const dialog = document.createElement("dialog");
  dialog.className = "enlarged";
  dialog.ariaLabel = "Enlarged figure";
  const close = Object.assign(document.createElement("button"), { textContent: "Close" });
  dialog.append(close, Object.assign(new Image(), { src: image.src, alt: image.alt }));
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
}

// Typesetting moves the place that a link leads to. Go back there, unless the reader has moved on.
async function returnToTarget() {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  if (!readerHasMoved) document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
}

let readerHasMoved = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
for (const move of ["wheel", "pointerdown", "keydown"]) {
  addEventListener(move, () => (readerHasMoved = true), { once: true, passive: true });
}
addEventListener("load", returnToTarget);
document.addEventListener("click", passClickToTitle, { capture: true });
document.addEventListener("DOMContentLoaded", () => {
  const article = document.querySelector("article.bd-article");
  if (!article) return;
  // Its size changes when formulas are typeset, a box unfolds or the phone is turned.
  new ResizeObserver(() => requestAnimationFrame(() => markWhatScrolls(article))).observe(article);

  for (const image of article.querySelectorAll("figure img")) {
    Object.assign(image, { tabIndex: 0, title: "Enlarge" });
    image.addEventListener("click", () => enlarge(image));
    image.addEventListener("keydown", (key) => {
      if (key.key !== "Enter") return;
      key.preventDefault(); // or the same press would reach the button "Close"
      enlarge(image);
    });
  }
});
