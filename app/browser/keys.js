// What can be clicked in a chart can be reached by keyboard: the arrow keys move a ring, and Enter clicks.

// Rows of targets, each with its box in the plot, its name and the event that a click on it sends.
function targets(plot) {
  const traces = drawnTraces(plot)
  const words = html => new DOMParser().parseFromString(String(html ?? "").replaceAll("<br>", ", "), "text/html").body.textContent
  const around = (trace, x, y, width, height) => {
    const panel = panelOf(plot, trace.xaxis)
    return { left: panel.left + panel.x(x) - width / 2, top: panel.top + panel.y(y) - height / 2, width, height }
  }
  const grid = traces.find(trace => trace.type === "heatmap")
  if (grid) {
    const { x, y } = panelOf(plot, grid.xaxis)
    return Array.from(grid.z, (values, row) =>
      Array.from(values, (value, column) => ({
        box: around(grid, column, row, Math.abs(x(1) - x(0)), Math.abs(y(1) - y(0))),
        name: words(grid.hovertext?.[row]?.[column] ?? `row ${row + 1}, column ${column + 1}: ${value}`),
        value,
        event: { kind: "click", cell: [row, column] },
      })),
    )
  }
  if (plot.scene) return sceneTargets(plot)
  const points = trace =>
    Array.from(trace.meta?.pointerOnly ? [] : (trace.customdata ?? []), (value, i) => ({
      box: around(trace, trace.x[i], trace.y[i], 30, 30),
      name: words(trace.hovertext?.[i] ?? trace.text?.[i]),
      event: { kind: "click", value },
    }))
  const ofKind = isEdge => traces.filter(trace => Boolean(trace.meta?.edges) === isEdge).flatMap(points).sort((a, b) => a.box.left - b.box.left)
  return [ofKind(false), ofKind(true)].filter((row, index) => !index || row.length)
}

// The legend's entries, where they light nodes up, and then the first panel's nodes.
function sceneTargets(plot) {
  const [corner, { cast, panels }] = [plot.getBoundingClientRect(), plot.scene]
  const entries = legendEntries(plot).map(({ entry, index }) => {
    const { x, y, width, height } = entry.getBoundingClientRect()
    const box = { left: x - corner.x, top: y - corner.y, width, height }
    return { box, name: entry.textContent, event: { kind: "legend", value: plot.data[index].meta.group } }
  })
  const nodes = panels[0].marks.filter(mark => !mark.isRing && mark.isLit !== false).map(mark => {
    const [x, y] = spotOf(panels[0], mark.place)
    const box = { left: x - 12, top: y - 12, width: 24, height: 24 }
    return { box, name: describe(cast, mark).slice(0, 3).join(", "), event: { kind: "click", value: cast.rows[mark.place] } }
  })
  return [...(plot.scene.selects && entries.length ? [entries] : []), nodes.sort((a, b) => a.box.left - b.box.left)]
}

function listenToKeys(view, send) {
  const { plot } = view
  const ring = element("div", { className: "gcn-ring", ariaLive: "polite" })
  let [row, column] = [0, 0]

  function move(down, right) {
    const rows = targets(plot)
    row = Math.min(Math.max(row + (rows.length > 1 ? down : 0), 0), rows.length - 1)
    column = Math.min(Math.max(column + right + (rows.length > 1 ? 0 : down), 0), rows[row].length - 1)
    const target = rows[row][column]
    if (!target) return ring.remove()
    placed(ring, target.box).replaceChildren(element("span", {}, target.name))
    ring.classList.toggle("right", target.box.left > plot.clientWidth / 2)
    plot.append(ring)
    return target
  }

  view.placeRing = () => view.options.listens && plot.matches(":focus-visible") && move(0, 0)
  plot.onfocus = view.placeRing
  plot.onblur = () => ring.remove()
  plot.onkeydown = event => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Enter: [0, 0], " ": [0, 0] }[event.key]
    if (!step || event.target !== plot || !view.options.listens) return
    event.preventDefault()
    const target = move(...step)
    if (target && !event.key.startsWith("Arrow")) send(target.event)
  }
}
