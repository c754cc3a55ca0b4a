// Vega comes from the kernel, once for each page, so nothing is fetched from a network.
const SHORTEST_DRAG = 6;
const ASK_AGAIN_MS = 5000;

function loadVega(model) {
  const shared = (globalThis.scoutbenchVega ??= { ...Promise.withResolvers(), asked: -Infinity });
  model.on("msg:custom", async (message, [script] = []) => {
    if (message.error) {
      delete globalThis.scoutbenchVega;
      shared.reject(new Error(message.error));
    } else if (!shared.loaded) {
      shared.loaded = true;
      await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
      shared.resolve(window.vegaEmbed);
    }
  });
  // The kernel that was asked first may have been restarted since.
  if (!shared.loaded && performance.now() - shared.asked > ASK_AGAIN_MS) {
    shared.asked = performance.now();
    model.send({ need: "vega" });
  }
  return shared.promise;
}

function render({ model, el }) {
  el.classList.add("sb-live-chart");
  const [holder, brush] = ["sb-plot", "sb-brush"].map((className) =>
    el.appendChild(Object.assign(document.createElement("div"), { className })),
  );
  const vega = loadVega(model);
  let drawn, shape, busy, again, dragged;

  async function paint() {
    if (!model.get("source") || !el.clientWidth) return;
    const spec = JSON.parse(model.get("source"));
    const rows = spec.data?.values;
    const named = Array.isArray(rows) && !spec.data.format;
    if (named) spec.data = { name: "rows" };
    if ((spec.mark || spec.layer) && !spec.width?.step) {
      spec.width = Math.min(el.clientWidth, spec.mark ? 720 : Infinity);
      spec.autosize = { type: "fit-x", contains: "padding", resize: true };
    }
    const next = JSON.stringify(spec);
    if (drawn && next === shape) {
      if (named) await drawn.view.data("rows", rows).runAsync();
      return;
    }
    if (named) spec.datasets = { ...spec.datasets, rows };
    const embed = await vega;
    drawn?.finalize();
    brush.style.width = 0;
    el.style.minHeight = `${holder.offsetHeight}px`; // the page must not jump meanwhile
    drawn = await embed(holder, spec, { actions: false, renderer: "svg", ast: true });
    el.style.minHeight = "";
    shape = next;
    drawn.view.addEventListener("click", (_, item) => {
      if (!item?.datum || dragged || !model.get("listens").click) return;
      model.send({ click: JSON.parse(JSON.stringify(item.datum)) });
    });
  }

  // Changes that arrive during a drawing collapse into one more.
  async function draw() {
    again = true;
    if (busy) return;
    busy = true;
    while (again) {
      again = false;
      try {
        await paint();
      } catch (error) {
        drawn = undefined;
        holder.textContent = `This chart cannot be drawn. ${error.message}`;
      }
    }
    busy = false;
    el.dispatchEvent(new Event("sb-drawn", { bubbles: true }));
  }

  el.onpointerdown = (down) => {
    dragged = false;
    if (!drawn || down.button || !model.get("listens").brush) return;
    const left = holder.querySelector("g.root > g").getScreenCTM().e;
    const place = (event) => Math.max(0, Math.min(drawn.view.width(), event.clientX - left));
    const ends = (event) => [place(down), place(event)].sort((a, b) => a - b);
    const drag = new AbortController();
    const move = (event) => {
      const [from, to] = ends(event);
      dragged = to - from >= SHORTEST_DRAG;
      brush.style.left = `${left - el.getBoundingClientRect().left + from}px`;
      brush.style.width = `${dragged ? to - from : 0}px`;
    };
    const release = (event) => {
      drag.abort();
      move(event);
      if (dragged) model.send({ brush: ends(event).map((x) => +drawn.view.scale("x").invert(x)) });
    };
    addEventListener("pointermove", move, drag);
    addEventListener("pointerup", release, drag);
  };

  el.classList.toggle("sb-clickable", model.get("listens").click);
  el.classList.toggle("sb-brushable", model.get("listens").brush);
  model.on("change:source", draw);
  let width;
  const resized = new ResizeObserver(() => {
    if (width !== (width = el.clientWidth)) draw();
  });
  resized.observe(el);
  return () => {
    resized.disconnect();
    drawn?.finalize();
  };
}

export default { render };
