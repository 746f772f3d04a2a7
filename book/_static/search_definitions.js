// Above Sphinx's list of pages, list the definitions and results whose names match the query.

document.addEventListener("DOMContentLoaded", () => {
  const words = (text) => splitQuery(text.toLowerCase());
  const query = words(new URLSearchParams(location.search).get("q") ?? "");
  const matches = ({ name }) =>
    query.every((start) => words(name).some((word) => word.startsWith(start)));
  const found = DEFINITIONS.filter(matches);
  if (!query.length || !found.length) return;

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const list = make("ul", { className: "search" });
  // The shortest name that holds the query is the closest to it.
  found.sort((a, b) => words(a.name).length - words(b.name).length);
  for (const { name, where, url } of found) {
    const link = make("a", { href: url, textContent: name });
    list.appendChild(make("li")).append(link, ` (${where})`);
  }
  const heading = make("h2", { textContent: "Definitions and results" });
  document.getElementById("search-results").prepend(heading, list);
});
