// Pointing at a picture of nodes and edges. Plotly knows only points, and would take the nearest of any kind.

const REACH = { mouse: 5, touch: 12 } // pixels beyond a thing's ink
const FAINT = 3 // pixels by which a faint edge gives way to a bold one

const hasEdges = plot => drawnTraces(plot).some(trace => trace.meta?.edges)

function distanceToSegment([x, y], [x0, y0], [x1, y1]) {
  const [across, down] = [x1 - x0, y1 - y0]
  const share = Math.min(1, Math.max(0, ((x - x0) * across + (y - y0) * down) / (across ** 2 + down ** 2 || 1)))
  return Math.hypot(x - x0 - share * across, y - y0 - share * down)
}

// The nodes, the edges and a drawing's free dots, each with how far its ink is from this spot.
function pickable(plot, spot) {
  const panel = panelOf(plot, "x")
  const inPixels = ([x, y]) => [panel.left + panel.x(x), panel.top + panel.y(y)]
  return drawnTraces(plot).flatMap(({ customdata = [], hovertext, meta, marker, x, y }) =>
    Array.from(customdata, (value, i) => {
      const text = Array.isArray(hovertext) ? hovertext[i] : hovertext
      if (meta?.edges) {
        const [ends, width] = [meta.edges.ends[i].map(inPixels), meta.edges.widths[i]]
        return { kind: "edge", value, text, ends, distance: distanceToSegment(spot, ...ends) + (width ? -width / 2 : FAINT) }
      }
      const [place, size] = [inPixels([x[i], y[i]]), meta?.pointerOnly ? 24 : (marker.size[i] ?? marker.size)]
      return { kind: meta?.pointerOnly ? "dot" : "node", value, text, distance: distanceToSegment(spot, place, place) - size / 2 }
    }),
  )
}

// A node lies on top of its edges, and an edge on top of the dots.
function pick(plot, spot, reach) {
  const near = pickable(plot, spot).filter(thing => thing.distance <= reach).sort((a, b) => a.distance - b.distance)
  const onNode = near.find(thing => thing.kind === "node" && thing.distance <= reach / 2)
  const onEdge = near.find(thing => thing.kind === "edge" && thing.distance <= reach / 2)
  return onNode ?? onEdge ?? near[0]
}

function listenToPicking(view, send) {
  const { plot } = view
  const overlay = plot.appendChild(element("div", { className: "gcn-pointing" }))
  const isOnPicture = event => !event.target.closest("button, .legend")
  const reachOf = event => REACH[event.pointerType] ?? REACH.mouse

  function point(thing, spot) {
    plot.classList.toggle("on-node", Boolean(thing))
    overlay.innerHTML = thing?.ends ? `<svg><polyline points="${thing.ends.join(" ")}"/></svg>` : ""
    if (thing) overlay.append(tipAt(plot, spot, element("div", { innerHTML: thing.text }))) // the server has escaped it
  }

  view.unpoint = () => point()
  plot.onpointerleave = () => point()
  plot.onpointermove = event => {
    const spot = spotIn(plot, event)
    if (event.pointerType !== "touch") point(isOnPicture(event) ? pick(plot, spot, reachOf(event)) : undefined, spot)
  }
  plot.onpointerdown = down => {
    const spot = spotIn(plot, down)
    const thing = !down.button && isOnPicture(down) && pick(plot, spot, reachOf(down))
    if (!thing) return
    const held = new AbortController()
    const released = up => {
      held.abort()
      if (Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 10) send({ kind: "click", value: thing.value })
    }
    addEventListener("pointerup", released, { signal: held.signal })
    addEventListener("pointercancel", () => held.abort(), { signal: held.signal })
  }
}
