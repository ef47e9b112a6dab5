
// A flame graph on a canvas, with zoom by mouse and keyboard.
/* exported Flame */

const FRAME_HEIGHT = 22;

/**
 * @typedef {{node: CallNode, x: number, y: number, width: number}} Box
 * @typedef {object} FlameHost
 * @property {(node: CallNode) => string} colour
 * @property {(node: CallNode) => string} label
 * @property {(node: CallNode) => boolean|null} matches null while nothing is searched for
 * @property {(node: CallNode|null, x: number, y: number) => void} point at a place in the window
 * @property {(node: CallNode) => void} open
 */

class Flame {
  /** @param {HTMLCanvasElement} canvas @param {boolean} upward @param {FlameHost} host */
  constructor(canvas, upward, host) {
    this.canvas = canvas;
    this.upward = upward;
    this.host = host;
    this.scroller = /** @type {HTMLElement} */ (canvas.parentElement);
    // The canvas is as tall as the pane; this gives the pane the rest of its height to scroll.
    this.spacer = this.scroller.appendChild(document.createElement('div'));
    /** @type {CallNode|null} */
    this.root = null;
    /** @type {CallNode|null} */
    this.zoomed = null;
    /** @type {CallNode|null} */
    this.current = null;
    /** @type {Box[]} */
    this.boxes = [];
    /** @type {CallNode|null} */
    this.clicked = null;
    canvas.addEventListener('mousemove', event => this.pointAt(this.nodeAt(event), event.clientX, event.clientY));
    canvas.addEventListener('mouseleave', () => this.pointAt(null, 0, 0));
    canvas.addEventListener('blur', () => this.pointAt(null, 0, 0));
    canvas.addEventListener('click', event => {
      // The first click of two moves the boxes, so the second acts on what the first one hit.
      if (event.detail < 2) this.clicked = this.nodeAt(event);
      if (this.clicked && event.detail < 2) this.zoom(this.clicked);
      else if (this.clicked) host.open(this.clicked);
    });
    canvas.addEventListener('keydown', event => this.onKey(event));
    this.scroller.addEventListener('scroll', () => this.draw());
    new ResizeObserver(() => this.layOut()).observe(this.scroller);
  }

  /** @param {CallNode|null} root */
  show(root) {
    this.root = root;
    this.current = null;
    this.zoom(root);
    this.scroller.scrollTop = this.upward ? this.scroller.scrollHeight : 0;
  }

  /** @param {CallNode|null} node */
  zoom(node) {
    this.zoomed = node;
    this.canvas.dataset.zoomed = node ? this.host.label(node) : '';
    this.layOut();
  }

  layOut() {
    const {clientWidth: width, clientHeight: height} = this.scroller;
    this.boxes = [];
    if (!width) return;
    for (let node = this.zoomed && this.zoomed.parent; node; node = node.parent) this.boxes.push({node, x: 0, y: 0, width});
    const pending = this.zoomed && this.zoomed.figure.weight > 0 ? [{node: this.zoomed, x: 0, y: 0, width}] : [];
    let depth = 0;
    for (let box; (box = pending.pop());) {
      this.boxes.push(box);
      depth = Math.max(depth, box.node.depth);
      let {x} = box;
      for (const node of box.node.branches()) {
        const part = box.width * node.figure.weight / box.node.figure.weight;
        if (part < 0.5) break;
        pending.push({node, x, y: 0, width: part});
        x += part;
      }
    }
    const whole = Math.max((depth + 1) * FRAME_HEIGHT, height);
    for (const box of this.boxes) box.y = this.upward ? whole - (box.node.depth + 1) * FRAME_HEIGHT : box.node.depth * FRAME_HEIGHT;
    const fromBottom = this.scroller.scrollHeight - this.scroller.scrollTop;
    this.spacer.style.height = `${whole - height}px`;
    Object.assign(this.canvas.style, {width: `${width}px`, height: `${height}px`});
    Object.assign(this.canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
    if (this.upward) this.scroller.scrollTop = whole - fromBottom;
    this.draw();
  }

  draw() {
    const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
    const style = getComputedStyle(this.canvas);
    const {scrollTop, clientHeight, clientWidth} = this.scroller;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, clientWidth, clientHeight);
    pen.font = `11.5px ${style.getPropertyValue('--mono')}`;
    pen.textBaseline = 'middle';
    const advance = pen.measureText('m').width;
    for (const {node, x, y: top, width} of this.boxes) {
      const y = top - scrollTop;
      if (y < -FRAME_HEIGHT || y > clientHeight) continue;
      const isAbove = this.zoomed !== null && node.depth < this.zoomed.depth;
      const matches = this.host.matches(node);
      pen.globalAlpha = matches === false ? 0.28 : isAbove ? 0.55 : 1;
      pen.fillStyle = this.host.colour(node);
      pen.fillRect(x, y, width > 2 ? width - 1 : width, FRAME_HEIGHT - 1);
      pen.globalAlpha = matches === false ? 0.55 : 1;
      pen.fillStyle = pen.strokeStyle = style.color;
      const room = Math.floor((width - 9) / advance);
      const label = room > 1 ? this.host.label(node) : '';
      if (label) pen.fillText(label.length <= room ? label : `${label.slice(0, room - 1)}…`, x + 5, y + FRAME_HEIGHT / 2, width - 8);
      pen.lineWidth = node === this.current ? 2 : 1;
      if (node === this.current || (matches && width > 3)) pen.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), FRAME_HEIGHT - 2);
    }
  }

  /** @param {MouseEvent} event */
  nodeAt(event) {
    const y = event.offsetY + this.scroller.scrollTop;
    const hit = this.boxes.find(box => event.offsetX >= box.x && event.offsetX < box.x + box.width && y >= box.y && y < box.y + FRAME_HEIGHT);
    return hit ? hit.node : null;
  }

  /** @param {CallNode|null} node @param {number} x @param {number} y */
  pointAt(node, x, y) {
    this.host.point(node, x, y);
    this.canvas.style.cursor = node ? 'pointer' : '';
    if (node === this.current) return;
    this.current = node;
    this.draw();
  }

  /** @param {Box} from @param {string} key */
  neighbour(from, key) {
    const level = this.boxes.filter(box => box.node.depth === from.node.depth).sort((a, b) => a.x - b.x);
    if (key === 'ArrowLeft' || key === 'ArrowRight') return level[level.indexOf(from) + (key === 'ArrowLeft' ? -1 : 1)];
    const deeper = (key === 'ArrowUp') === this.upward;
    const wanted = deeper ? from.node.branches().find(node => this.boxes.some(box => box.node === node)) : from.node.parent;
    return this.boxes.find(box => box.node === wanted);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const from = this.boxes.find(box => box.node === (this.current || this.zoomed));
    if (!from || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key.startsWith('Arrow')) {
      const to = this.neighbour(from, event.key) || from;
      const {scrollTop, clientHeight} = this.scroller;
      this.scroller.scrollTop = Math.min(to.y, Math.max(scrollTop, to.y + FRAME_HEIGHT - clientHeight));
      const corner = this.canvas.getBoundingClientRect();
      this.pointAt(to.node, corner.left + to.x, corner.top + to.y - this.scroller.scrollTop + FRAME_HEIGHT / 2);
    } else if (event.key === 'Enter' || event.key === 'Escape') {
      this.zoom(event.key === 'Enter' ? from.node : this.root);
    } else if (event.key === 's') {
      this.host.open(from.node);
    } else {
      return;
    }
    event.preventDefault();
  }
}
