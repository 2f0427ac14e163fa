// One panel of a figure on its own: to fill the screen, or to download.

const ROOM = [800, 450] // a panel is laid out for about so many pixels, and all of it grows from there
const PORTABLE_FONT = "Arial, Helvetica, sans-serif" // the page's own does not travel with a file
const GROWING = new Set(["size", "width", "thickness", "standoff", "ticklabelstandoff", "xshift", "yshift", "l", "r", "t", "b"])

const growth = (width, height) => Math.min(width / ROOM[0], height / ROOM[1])

function grown(figure, factor) {
  const times = value => (Array.isArray(value) ? value.map(times) : typeof value === "number" ? value * factor : value)
  return JSON.parse(JSON.stringify(figure), (key, value) => (GROWING.has(key) ? times(value) : value))
}

function onlyPanel({ data, layout }, number, description) {
  const [x, count] = [axisName(number), layout.meta.panels ?? 1]
  const listed = new Set(data.filter(trace => trace.showlegend !== false).map(trace => trace.name))
  const own = data.filter(trace => panelNumber(trace) === number)
  const isOwn = ({ xref = "" }) => count === 1 || xref.split(" ")[0] === x
  const titles = layout.annotations?.filter(({ name }) => name === "title") ?? []
  const name = titles[number]?.text ?? layout.title?.text ?? `<b>${escaped(description.replace(/\. Click .*/, ""))}</b>`
  const text = layout.meta.about ? `${name} · ${layout.meta.about}` : name
  const title = { name: "title", text, showarrow: false, font: { size: 16 }, xref: "paper", yref: "paper", x: 0, y: 1, xanchor: "left", yanchor: "bottom" }
  const single = Object.fromEntries(Object.entries(layout).filter(([key]) => !/^([xy]axis|title$)/.test(key)))
  for (const name of ["xaxis", "yaxis"].map(axis => x.replace("x", axis))) {
    single[name] = { ...layout[name], domain: [0, 1], matches: undefined, automargin: true }
  }
  single.annotations = [title, ...(layout.annotations ?? []).filter(note => note.name !== "title" && isOwn(note))]
  single.shapes = layout.shapes?.filter(isOwn)
  single.margin = { l: 12, r: Math.max(layout.margin.r, 12), t: 32, b: layout.margin.autoexpand === false ? layout.margin.b : 10 }
  return { data: own.map(trace => ({ ...trace, showlegend: trace.showlegend === undefined ? undefined : listed.delete(trace.name) })), layout: single }
}

// The title goes over the whole width, on as many lines as it needs.
function withWholeTitle({ data, layout }) {
  const [{ text }, ...annotations] = layout.annotations
  const measure = Object.assign(pen(1, 1), { font: `bold 16px ${layout.font.family}` })
  const lines = [""]
  for (const piece of text.match(/<[^>]*>|(?:&[^;]*;|[^\s<]){1,30}\s*|\s+/g)) {
    const plain = element("p", { innerHTML: lines.at(-1) + piece }).textContent
    if (measure.measureText(plain).width > layout.width - 24) lines.push("")
    lines[lines.length - 1] += piece
  }
  const title = { text: lines.join("<br>"), font: { size: 16 }, x: 12 / layout.width, y: 1 - 22 / layout.height, xanchor: "left", yanchor: "auto" }
  return { data, layout: { ...layout, annotations, title, margin: { ...layout.margin, t: 20 + 21 * lines.length } } }
}

// As an SVG element, laid out for this width and height.
async function panelPicture(view, number, width, height) {
  let figure = onlyPanel(themed(view), number, view.options.description)
  Object.assign(figure.layout, { width, height })
  figure.layout.font.family = PORTABLE_FONT
  for (const name of view.cast ? ["xaxis", "yaxis"].map(axis => axisName(number).replace("x", axis)) : []) {
    figure.layout[name].range = view.plot.layout[name].range // as it is zoomed
  }
  if (view.cast) figure = unpainted(figure, view.scene)
  if (figure.layout.meta.names) figure = withNames(figure, figure.layout.meta.names)
  const address = await window.Plotly.toImage(withWholeTitle(figure), { format: "svg", width: null, height: null })
  return svgOf(decodeURIComponent(address.slice(address.indexOf(",") + 1)))
}

const svgOf = text => new DOMParser().parseFromString(text, "image/svg+xml").documentElement

async function pictureFile(draw, format, width, height) {
  const factor = growth(width, height)
  const svg = await draw(Math.round(width / factor), Math.round(height / factor))
  for (const [name, value] of Object.entries({ width, height, preserveAspectRatio: "none" })) svg.setAttribute(name, value)
  for (const cells of svg.querySelectorAll("image")) cells.setAttribute("style", "image-rendering: pixelated")
  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" })
  if (format === "svg") return file
  const [image, sheet] = [element("img", { src: URL.createObjectURL(file) }), pen(width, height)]
  await image.decode()
  sheet.drawImage(image, 0, 0)
  URL.revokeObjectURL(image.src)
  return new Promise(resolve => sheet.canvas.toBlob(resolve))
}

const pictureSize = { Width: 1920, Height: 1080 }

const pictureTool = (panel, name, draw) => tool("picture", "Download as a picture", () => offerPicture(panel, name, draw))

function offerPicture(panel, fileName, draw) {
  const sizes = Object.entries(pictureSize).map(([name, value]) =>
    element("label", {}, name, element("input", { type: "number", name, value, min: 200, max: 4096, required: true })),
  )
  const buttons = ["PNG", "SVG"].map(name => element("button", { value: name.toLowerCase() }, name))
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel")
  const form = element("form", { method: "dialog" }, element("b", {}, "Download this panel, in pixels"), ...sizes, ...buttons, cancel)
  const dialog = element("dialog", { className: "gcn-dialog", onclose: () => dialog.remove() }, form)
  form.onsubmit = async ({ submitter: { value: format } }) => {
    for (const name in pictureSize) pictureSize[name] = form.elements[name].valueAsNumber
    const href = URL.createObjectURL(await pictureFile(draw, format, pictureSize.Width, pictureSize.Height))
    element("a", { href, download: `gcn-explorer-${fileName}.${format}` }).click()
    setTimeout(URL.revokeObjectURL, 60_000, href)
  }
  panel.after(dialog)
  dialog.showModal()
}
