// Draws the curves that book/_ext/explorer.py computed. A gain is 1 minus a risk.
(() => {
  const { sliders, start, curves } = JSON.parse(document.getElementById("explorer-data").text);
  const root = document.getElementById("risk-explorer");
  const labels = { family: "Family", gamma: "Tail index γ", C: "Difficulty C", m: "Tests m" };
  const raised = (n) => [...String(n)].map((c) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[c] ?? "⁻").join("");
  const shown = (name, value) => (name === "m" ? `10${raised(value)}` : value);

  function level(value) {
    if (value === 0 || value >= 0.001) return value.toFixed(value && value < 0.1 ? 4 : 3);
    const [digits, power] = value.toExponential(1).split("e");
    return `${digits} × 10${raised(power)}`;
  }
  const risk = (gain) => (gain > 0 && gain < 0.001 ? `1 − ${level(gain)}` : (1 - gain).toFixed(3));

  root.innerHTML = `
    <div class="sliders">${Object.entries(sliders).map(([name, stops]) => `
      <label for="slider-${name}">${labels[name]}</label>
      <input id="slider-${name}" type="range" max="${stops.length - 1}"
             value="${stops.indexOf(start[name])}">
      <span id="value-${name}"></span>`).join("")}
    </div>
    <svg role="img" aria-label="BH's risk against its level. The table below gives the numbers."></svg>
    <ul class="key"></ul>
    <table class="table" aria-live="polite"></table>`;
  const [svg, key, table] = ["svg", ".key", "table"].map((part) => root.querySelector(part));

  function chosen(name) {
    const slider = document.getElementById(`slider-${name}`);
    const value = sliders[name][slider.value];
    document.getElementById(`value-${name}`).textContent = shown(name, value);
    slider.setAttribute("aria-valuetext", name === "m" ? `10 to the power ${value}` : value);
    return value;
  }

  function chart(finite, limit) {
    const width = root.clientWidth, height = Math.max(260, Math.min(360, width * 0.6));
    const [left, right, top, bottom] = [66, width - 12, 10, height - 44];
    const depth = Math.max(finite.oracle, limit.oracle, 0.002);
    const step = [1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2].find((size) => depth <= 5 * size);
    const [below, above] = [Math.ceil(depth / step + 0.1), 2];
    const x = (alpha) => left + ((right - left) * alpha) / 0.8;
    const y = (gain) => top + ((bottom - top) * (gain / step + above)) / (below + above);
    const line = (kind, x1, y1, x2, y2) => `<path class="${kind}" d="M${x1} ${y1}L${x2} ${y2}"/>`;
    const text = (words, x, y, anchor) => `<text x="${x}" y="${y}" text-anchor="${anchor}">${words}</text>`;

    let axes = text("BH's level α", (left + right) / 2, height - 6, "middle");
    axes += `<g transform="rotate(-90)">${text("risk", -(top + bottom) / 2, 14, "middle")}</g>`;
    for (let i = -above; i <= Math.min(below, 1 / step); i++) {
      axes += line(i ? "grid" : "grid nothing", left, y(i * step), right, y(i * step));
      axes += text((1 - i * step).toFixed(-Math.floor(Math.log10(step))), left - 6, y(i * step) + 4, "end");
    }
    for (const alpha of [0, 0.2, 0.4, 0.6, 0.8]) {
      axes += line("grid", x(alpha), top, x(alpha), bottom) + text(alpha, x(alpha), bottom + 18, "middle");
    }
    const draw = (kind, { alpha, gain, best, floor }) => `<g class="${kind}">
      <path class="risk" clip-path="url(#plot)" d="M${alpha.map((a, i) => `${x(a)} ${y(gain[i])}`).join("L")}"/>
      <circle cx="${x(best)}" cy="${y(Math.max(...gain))}" r="5"/>
      <path class="floor" d="M${x(floor)} ${bottom - 11}l6 11h-12z"/></g>`;
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    svg.innerHTML = `<clipPath id="plot"><rect y="${top}" width="${right}" height="${bottom - top}"/></clipPath>
      ${axes}${line("oracle", left, y(finite.oracle), right, y(finite.oracle))}
      ${draw("limit", limit)}${draw("finite", finite)}`;
  }

  function update() {
    const [family, gamma, C, m] = Object.keys(sliders).map(chosen);
    const { limit, finite: { [m]: finite } } = curves[`${family},${gamma},${C}`];
    const here = `m = ${shown("m", m)}`;
    chart(finite, limit);
    key.innerHTML = `<li class="finite">BH at ${here}</li>
      <li class="limit">BH in the limit</li><li class="oracle">oracle at ${here}</li>`;
    const row = (name, cell) => `<tr><th scope="row">${name}</th><td>${cell(finite)}</td><td>${cell(limit)}</td></tr>`;
    table.innerHTML = `<thead><tr><td></td><th>${here}</th><th>limit</th></tr></thead><tbody>
      ${row("● best level", (curve) => level(curve.best))}
      ${row("▲ floor", (curve) => level(curve.floor))}
      ${row("BH's least risk", (curve) => risk(Math.max(...curve.gain)))}
      ${row("oracle's risk", (curve) => risk(curve.oracle))}</tbody>`;
  }

  root.addEventListener("input", update);
  // The column also changes its width while the page loads, and when a sidebar closes.
  new ResizeObserver(update).observe(root.querySelector(".sliders"));
  update();
})();
