// The model in py2Dmol. The marked pair is drawn over it, so that a buried one shows too.
const NEAR_PIXELS = 14;

class ModelView {
  // `choose` hears [i, i] for a residue that was clicked.
  constructor(holder, model, labels, choose) {
    const display = { size: [Math.min(holder.clientWidth - 2, 640), 380], controls: false };
    window.py2dmol_configs = { model: { display, rendering: { width: 2 }, color: { mode: "deepmind" } } };
    window.py2dmol_staticData = { model: [{ name: "model", frames: [model] }] };
    initializePy2DmolViewer(holder, "model");
    const canvas = holder.querySelector("#canvas"), { renderer } = window.py2dmol_viewers.model;
    Object.assign(this, { renderer, labels, marked: null, overlay: document.querySelector("#overlay") });

    const render = renderer.render.bind(renderer);
    renderer.render = (...reasons) => {
      render(...reasons);
      this.mark(this.marked);
    };
    let pressed = null;
    canvas.addEventListener("pointerdown", (event) => (pressed = event));
    canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      if (Math.hypot(offsetX - pressed.offsetX, offsetY - pressed.offsetY) > 3) return;
      const gaps = labels.map((_, k) => Math.hypot(renderer.screenX[k] - offsetX, renderer.screenY[k] - offsetY));
      const nearest = gaps.indexOf(Math.min(...gaps));
      choose(gaps[nearest] < NEAR_PIXELS ? [nearest, nearest] : null);
    });
  }

  mark(pair) {
    this.marked = pair;
    this.overlay.style.display = pair ? "block" : "none";
    const [line, ...ends] = this.overlay.children, { screenX, screenY } = this.renderer;
    pair?.forEach((k, end) => {
      line.setAttribute(`x${end + 1}`, screenX[k]);
      line.setAttribute(`y${end + 1}`, screenY[k]);
      ends[end].setAttribute("transform", `translate(${screenX[k]} ${screenY[k]})`);
      const name = ends[end].lastElementChild;
      name.textContent = this.labels[k];
      name.setAttribute("y", screenY[k] > screenY[pair[1 - end]] ? 24 : -14);
    });
  }
}

