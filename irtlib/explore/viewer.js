// Looks up a frame and draws it. Every number and sentence was computed in Python.
const byId = (id) => document.getElementById(id);
const { units, colours, dashes, sliders, frames, parts } = JSON.parse(byId("data").textContent);
const trail = [0]; // the frames visited in a test
const updates = []; // each brings one control up to date

// Text goes in by textContent alone, so that no name is ever read as HTML.
function add(parent, tag, attributes = {}, text = "") {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(space, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function drawMark(svg, [kind, series, label], points, bottom) {
  const colour = colours[series];
  const stroke = (width) => ({ fill: "none", stroke: colour, "stroke-width": width });
  if (kind === "line" || kind === "thin") {
    const width = kind === "line" ? 2.2 : 1.2;
    const dash = dashes[series].map((length) => length * width).join(" ") || "none";
    add(svg, "polyline", { points: points.join(" "), ...stroke(width), "stroke-dasharray": dash });
  } else if (kind === "span") {
    add(svg, "polyline", { points: points.join(" "), ...stroke(4) });
  } else if (kind === "area") {
    const outline = [[points[0][0], bottom], ...points, [points.at(-1)[0], bottom]];
    add(svg, "polygon", { points: outline.join(" "), fill: colour, opacity: 0.16 });
  }
  for (const [x, y] of points) {
    if (kind === "dots") add(svg, "circle", { cx: x, cy: y, r: 4.2, fill: colour });
    if (kind === "rings") add(svg, "circle", { cx: x, cy: y, r: 6, ...stroke(1.8) });
    if (kind === "bars") add(svg, "path", { d: `M0 ${y}H${x}`, ...stroke(12) });
    if (kind === "text") add(svg, "text", { x: x + 5, y: y - 11, fill: colour }, label);
  }
}

function drawKey(legend, style) {
  const [kind, , label] = style;
  if (!label || kind === "text") return;
  const key = add(legend, "span");
  const sample = { dots: [[13, 7]], rings: [[13, 7]], bars: [[26, 7]], area: [[0, 1], [26, 1]] };
  const svg = add(key, "svg", { width: 26, height: 14, "aria-hidden": true });
  drawMark(svg, style, sample[kind] ?? [[0, 7], [26, 7]], 13);
  key.append(label);
}

function drawPanel(figure, [heading, xAxis, yAxis, ...marks]) {
  const [title, height] = parts[heading];
  const [xLabel, xTicks, xNames] = parts[xAxis];
  const [yLabel, yTicks, yNames] = parts[yAxis];
  const left = yTicks.length ? 62 : 24, top = 8, width = figure.clientWidth - left - 12;
  const across = (x) => (x / units) * width, down = (y) => (1 - y / units) * height;

  figure.replaceChildren();
  add(figure, "figcaption", {}, title);
  const svg = add(figure, "svg", { height: top + height + 40, role: "img" });
  svg.ariaLabel = `${title}: ${yLabel} against ${xLabel}`;
  const axes = add(svg, "g", { transform: `translate(${left} ${top})`, "text-anchor": "middle" });
  xTicks.forEach((x, k) => {
    add(axes, "path", { d: `M${across(x)} 0V${height}`, stroke: "#ebebeb" });
    add(axes, "text", { x: across(x), y: height + 16 }, xNames[k]);
  });
  yTicks.forEach((y, k) => {
    add(axes, "path", { d: `M0 ${down(y)}H${width}`, stroke: "#ebebeb" });
    add(axes, "text", { x: -5, y: down(y) + 4, "text-anchor": "end" }, yNames[k]);
  });
  add(axes, "path", { d: `M0 0V${height}H${width}`, stroke: "#666", fill: "none" });
  add(axes, "text", { x: width / 2, y: height + 34 }, xLabel);
  add(axes, "text", { transform: `translate(${12 - left} ${height / 2}) rotate(-90)` }, yLabel);

  const inside = add(svg, "svg", { x: left, y: top, width, height }); // clips what leaves the axes
  const legend = add(figure, "div", { class: "legend" });
  for (const mark of marks) {
    const [style, xs, ys] = parts[mark].map((part) => parts[part]);
    drawMark(inside, style, xs.map((x, k) => [across(x), down(ys[k])]), height);
    drawKey(legend, style);
  }
}

function current() {
  const inputs = [...document.querySelectorAll("input")];
  const setting = inputs.reduce((index, input) => index * (+input.max + 1) + +input.value, 0);
  return frames[sliders.length ? setting : trail.at(-1)];
}

function say(id, words) {
  const text = words.replaceAll(" = ", "\u00a0=\u00a0"); // keeps an equation on one line
  if (byId(id).textContent !== text) byId(id).textContent = text; // or a screen reader repeats it
}

function draw() {
  const [headline, panels, sentences, history] = current();
  for (const update of updates) update();
  say("headline", parts[headline][0]);
  say("readout", sentences.map((sentence) => parts[sentence][0]).join(" "));
  panels.forEach((panel, k) => drawPanel(byId("panels").children[k], parts[panel]));
  byId("history").replaceChildren();
  for (const [name, right] of history.map((answer) => parts[answer])) {
    const answer = right ? "right" : "wrong";
    add(byId("history"), "li", { class: answer }, `${name} ${answer}`);
  }
  if (frameElement) frameElement.height = Math.ceil(document.body.getBoundingClientRect().height);
}

function addSlider([label, values, start]) {
  const box = add(byId("controls"), "label", {}, label);
  const shown = add(box, "b", { "aria-hidden": true });
  const input = add(box, "input", { type: "range", min: 0, max: values.length - 1, value: start });
  input.autocomplete = "off"; // or going back restores a value that is not drawn
  input.oninput = draw;
  updates.push(() => (shown.textContent = input.ariaValueText = values[input.value]));
}

// A button that cannot act is only marked so: a disabled one would drop the keyboard's focus.
function addButton(label, kind, allowed, act) {
  const button = add(byId("controls"), "button", { class: kind }, label);
  button.onclick = () => {
    if (allowed()) act();
    draw();
  };
  updates.push(() => (button.ariaDisabled = !allowed()));
}

sliders.forEach(addSlider);
if (!sliders.length) {
  const after = () => current().at(-1);
  addButton("Right", "answer", () => after().length, () => trail.push(after()[1]));
  addButton("Wrong", "answer", () => after().length, () => trail.push(after()[0]));
  addButton("Undo", "", () => trail.length > 1, () => trail.pop());
  addButton("Restart", "", () => trail.length > 1, () => trail.splice(1));
}
for (const _ of frames[0][1]) add(byId("panels"), "figure");
if (frameElement) document.documentElement.style.overflow = "hidden"; // the frame grows instead
onresize = () => document.body.clientWidth > 200 && draw(); // a hidden page has no width
onresize();
