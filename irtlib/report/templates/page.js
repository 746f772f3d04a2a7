// Inside a notebook's frame, following a "#" link would load the notebook's own address.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.onclick = (event) => {
    event.preventDefault();
    document.querySelector(link.hash).scrollIntoView();
  };
}

// Text as a search sees it: "Zoë" is "zoe". Unicode does not split a stroke from its letter.
const STROKED = { ł: "l", ø: "o", đ: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe" };
const fold = (text) =>
  text.trim().toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").replace(/[łøđħıßæœ]/g, (letter) => STROKED[letter]);

// 0 if a row's id or name is what was typed, 1 if a word of them is, 2 or 3 for a looser match.
function closeness(row, wanted) {
  const names = [...row.cells[0].children].map((part) => fold(part.textContent));
  if (!wanted || names.includes(wanted)) return 0;
  if (names.some((name) => name.split(/[\s,]+/).includes(wanted))) return 1;
  if (names.some((name) => name.includes(wanted))) return 2;
  return fold(row.querySelector(".notes")?.textContent ?? "").includes(wanted) ? 3 : Infinity;
}

// Search, sort and page each long table. Only the rows on show are in the document.
for (const box of document.querySelectorAll(".listing")) {
  const body = box.querySelector("tbody");
  const search = box.querySelector("input");
  const more = box.querySelector("button");
  const rows = [...body.rows, ...body.querySelector("template").content.children];
  const headings = [...box.querySelectorAll("thead th")];
  const alphabet = new Intl.Collator(undefined, { numeric: true });
  let limit = 100;

  function show(most = limit) {
    const wanted = fold(search.value);
    const rank = new Map(rows.map((row) => [row, closeness(row, wanted)]));
    const found = rows.filter((row) => isFinite(rank.get(row))).sort((a, b) => rank.get(a) - rank.get(b));
    body.replaceChildren(...found.slice(0, most));
    more.hidden = found.length <= most;
    more.previousElementSibling.textContent = `${body.rows.length.toLocaleString("en")} of ${found.length.toLocaleString("en")} shown.`;
  }

  function sort(heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[heading.cellIndex].textContent;
    const number = (row) => parseFloat(text(row).replace("−", "-").replaceAll(",", ""));
    if (heading.cellIndex === 0 || heading.textContent === "Notes") {
      rows.sort((a, b) => sign * alphabet.compare(text(a), text(b)));
    } else {
      const value = new Map(rows.map((row) => [row, sign * number(row)]));
      rows.sort((a, b) => isNaN(value.get(a)) - isNaN(value.get(b)) || value.get(a) - value.get(b));
    }
    show();
  }

  for (const heading of headings.filter((h) => !["Curve", "90% interval", "Their answers"].includes(h.textContent))) {
    heading.tabIndex = 0;
    heading.onclick = () => sort(heading);
    heading.onkeydown = (event) => event.key === "Enter" && sort(heading);
  }
  search.hidden = false;
  search.oninput = () => show();
  more.onclick = () => { limit += 500; show(); };
  // Paper has no "Show more". Browsers differ in which of these events they send.
  addEventListener("beforeprint", () => show(Infinity));
  addEventListener("afterprint", () => show());
  matchMedia("print").onchange = (media) => show(media.matches ? Infinity : limit);
  show();
}
