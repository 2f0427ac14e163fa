// Pointing at a scene: a node's description, its twins in the other panels, clicks and the lasso.

function describe(cast, { place, prediction, confidence }) {
  const guess = prediction === undefined ? [] : [`predicted: ${cast.classes[prediction + 1]}, ${confidence}% sure`]
  return [cast.names[place], `true: ${cast.classes[cast.labels[place]]}`, ...guess, cast.notes[place]].filter(Boolean)
}

const spotOf = ({ box, now }, place) => [box.left + now[2 * place], box.top + now[2 * place + 1]]

const within = ({ left, top, width, height }, [x, y]) => x >= left && x <= left + width && y >= top && y <= top + height

function spotIn(plot, event) {
  const { x, y } = plot.getBoundingClientRect()
  return [event.clientX - x, event.clientY - y]
}

// On the side of the spot that has more room.
function tipAt(plot, [left, top], ...lines) {
  const tip = placed(element("div", { className: "gcn-tip" }, ...lines), { left, top })
  tip.style.translate = `${left > plot.clientWidth / 2 ? "calc(-100% - 14px)" : "14px"} ${top > plot.clientHeight / 2 ? "-100%" : 0}`
  return tip
}

function nearestMark(panel, [x, y]) {
  let [best, least] = [undefined, 14]
  for (const mark of panel.marks) {
    const [across, down] = spotOf(panel, mark.place)
    const distance = Math.hypot(across - x, down - y) - mark.size / 2 + 6 * (mark.isLit === false)
    if (distance < least && !mark.isRing) [best, least] = [mark, distance]
  }
  return best
}

function listenToPointer(view, send) {
  const { plot } = view
  const overlay = plot.appendChild(element("div", { className: "gcn-pointing" }))
  let resting // where the pointer is

  const spot = event => spotIn(plot, event)
  const panelAt = place => view.scene.panels.find(({ box }) => within(box, place))

  function point() {
    const panel = resting && panelAt(resting)
    const mark = panel && nearestMark(panel, resting)
    plot.classList.toggle("on-node", Boolean(mark && view.options.listens))
    if (!mark) return overlay.replaceChildren()
    const rings = view.scene.panels
      .map(each => [each.box, spotOf(each, mark.place)])
      .filter(([box, place]) => within(box, place))
      .map(([, [left, top]]) => placed(element("i"), { left, top, width: mark.size + 12, height: mark.size + 12 }))
    const lines = describe(view.scene.cast, mark).map(line => element("div", {}, line))
    const tip = tipAt(plot, spotOf(panel, mark.place), ...lines)
    tip.style.fontSize = `${view.scene.lettering + 1}px`
    overlay.replaceChildren(...rings, tip)
  }

  view.unpoint = () => resting && setTimeout(point, GLIDE_MS + 50)
  plot.onpointerleave = () => ((resting = undefined), point())
  plot.onpointermove = event => {
    if (event.buttons || event.pointerType === "touch") return
    resting = event.target.closest("button") ? undefined : spot(event)
    point()
  }
  plot.onpointerdown = first => {
    const path = [spot(first)]
    const panel = panelAt(path[0])
    if (!panel || first.button || first.target.closest("button")) return
    const [held, mark] = [new AbortController(), nearestMark(panel, path[0])]
    const lassoing = view.dragging === "lasso" && first.pointerType !== "touch"
    const dragged = () => path.some(([x, y]) => Math.hypot(x - path[0][0], y - path[0][1]) > 6)
    const during = (type, act) => addEventListener(type, act, { signal: held.signal })
    resting = undefined
    during("pointercancel", () => held.abort())
    during("pointermove", event => {
      path.push(spot(event))
      if (dragged()) overlay.innerHTML = lassoing ? `<svg><polygon points="${path.join(" ")}"/></svg>` : ""
    })
    during("pointerup", () => {
      held.abort()
      overlay.replaceChildren()
      const { cast, sheet } = view.scene
      if (!dragged()) return mark && send({ kind: "click", value: cast.rows[mark.place] })
      const [loop, now] = [new Path2D(`M${path.join("L")}Z`), panelAt(path[0])]
      const inside = ({ place, isRing }) => !isRing && within(now.box, spotOf(now, place)) && sheet.isPointInPath(loop, ...spotOf(now, place))
      if (lassoing && now) send({ kind: "select", values: now.marks.filter(inside).map(({ place }) => cast.rows[place]) })
    })
  }
}
