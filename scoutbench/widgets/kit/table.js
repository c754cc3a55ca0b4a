// Draws the page that table.py made, and reports clicks and keys back to it.
function render({ model, el }) {
  el.classList.add("sb-table");

  function pager({ first, size, total }) {
    const bar = document.createElement("div");
    bar.className = "sb-pager";
    const last = Math.min(first + size, total);
    bar.append(`${[first + 1, last].map(count).join("–")} of ${count(total)}`);
    for (const [label, to] of [["Previous", first - size], ["Next", first + size]]) {
      const button = bar.appendChild(document.createElement("button"));
      Object.assign(button, { textContent: label, className: "jupyter-button" });
      button.disabled = to < 0 || to >= total;
      button.onclick = () => model.send({ first: to });
    }
    return bar;
  }

  function draw() {
    const page = model.get("page");
    const focused = el.contains(document.activeElement);
    el.innerHTML = page.html; // escaped by the kernel
    el.classList.toggle("sb-selectable", page.selectable);
    el.querySelectorAll("th").forEach((heading, position) => {
      heading.onclick = () => model.send({ sort: position });
      if (page.sorted?.[0] === position) heading.ariaSort = page.sorted[1] ? "descending" : "ascending";
    });
    if (page.total > page.size) el.append(pager(page));
    if (!page.selectable) return;
    el.querySelectorAll("tbody tr").forEach((row, offset) => {
      const select = (step) => model.send({ select: page.first + offset + step });
      row.classList.toggle("sb-bold", page.bold[offset]);
      row.ariaSelected = offset === page.selected;
      row.tabIndex = offset === (page.selected ?? 0) ? 0 : -1;
      row.dataset.lmSuppressShortcuts = true; // or the arrows would move between cells
      row.onclick = () => select(0);
      row.onkeydown = (event) => {
        const step = { ArrowUp: -1, ArrowDown: 1, Enter: 0 }[event.key];
        if (step === undefined) return;
        event.preventDefault();
        select(step);
      };
      if (focused && offset === page.selected) row.focus({ preventScroll: true });
    });
  }

  model.on("change:page", draw);
  draw();
}

const count = (number) => number.toLocaleString("en-US");

export default { render };
