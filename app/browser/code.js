// The model's code, a line a step, with a strip of the node's values beside each. A click or an arrow key chooses
// a line and a column, and sends {key, column}.
const SIGNS = ["61, 143, 224", "232, 116, 42"]

const piece = (tag, className, text = "") => element(tag, { className }, text)

function strip(line, column) {
  const { values, limit } = line
  const width = 100 / values.length
  const stops = values.map((value, index) => {
    const colour = `rgba(${SIGNS[+(value > 0)]}, ${Math.abs(value) / limit})`
    const end = (index + 1) * width
    const gap = values.length <= 40 ? `, transparent calc(${end}% - 1px) ${end}%` : ""
    return `${colour} ${index * width}% calc(${end}% - ${gap ? 1 : 0}px)${gap}`
  })
  const cells = piece("span", "strip", values.length === 1 ? values[0] : "")
  cells.style.backgroundImage = `linear-gradient(to right, ${stops.join(", ")})`
  if (column !== null) {
    const mark = cells.appendChild(piece("span", "mark"))
    Object.assign(mark.style, { left: `${column * width}%`, width: `${width}%` })
  }
  return cells
}

// The whole list, scaled to fit.
function codePicture(list, width, height) {
  const [[ink, paper], { lines, headings }] = [themeOf(list), list.shown]
  const at = 100 + 7.9 * Math.max(...lines.map(line => line.code.length))
  const words = (x, text, more = "") => `<text x="${x}" y="16" xml:space="preserve" ${more}>${escaped(text)}</text>`
  const rows = lines.map(({ module, code, shape, values, limit }) => {
    const wide = 160 / values.length
    const cell = (value, i) => `<rect x="${at + i * wide}" y="3" width="${wide}" height="17" fill="rgb(${SIGNS[+(value > 0)]})" opacity="${Math.abs(value) / limit}"/>`
    return words(8, module) + words(90, code, 'font-family="monospace" font-size="13"') + values.map(cell).join("") + words(at + 170, shape)
  })
  rows.unshift([words(90, "The code that ran"), words(at, headings[1]), words(at + 170, headings[2])].join(""))
  const scale = Math.min(width / (at + 270), height / (24 * rows.length + 12))
  const placedRows = rows.map((row, index) => `<g transform="translate(0 ${6 + 24 * index})" font-weight="${index ? 400 : 700}">${row}</g>`)
  return svgOf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="${PORTABLE_FONT}" font-size="14" fill="${ink}">
    <rect width="100%" height="100%" fill="${paper}"/><g transform="scale(${scale})">${placedRows.join("")}</g></svg>`)
}

function code({ data, parentElement, setTriggerValue }) {
  const list = fillable(parentElement, "gcn-code", frame => [pictureTool(frame, "code", (...size) => codePicture(frame.firstChild, ...size))])
  list.shown = data
  Object.assign(list, { tabIndex: 0, role: "listbox", ariaLabel: "The model's code. The arrow keys choose a line and a value." })
  list.style.maxHeight = `${data.height}px`
  let { chosen, column } = data

  function draw() {
    const head = piece("div", "head")
    head.append(...["", ...data.headings].map((text) => piece("span", "", text)))
    const rows = data.lines.map((line, index) => {
      const row = Object.assign(piece("div", "line"), { id: `gcn-line-${index}`, role: "option" })
      row.ariaSelected = index === chosen
      const module = line.module === data.lines[index - 1]?.module ? "" : line.module
      row.classList.toggle("first", Boolean(module))
      const cells = strip(line, index === chosen ? column : null)
      const code = Object.assign(piece("code", "", line.code), { title: line.code })
      row.append(piece("span", "module", module), code, cells, piece("span", "shape", line.shape))
      const under = (event) => {
        const box = cells.getBoundingClientRect()
        return Math.min(line.values.length - 1, Math.max(0, Math.floor(((event.clientX - box.x) / box.width) * line.values.length)))
      }
      cells.onmousemove = (event) => (cells.title = `${line.names[under(event)]}: ${line.values[under(event)]}`)
      row.onclick = (event) => choose(index, cells.contains(event.target) ? under(event) : null)
      return row
    })
    list.replaceChildren(head, ...rows)
    list.setAttribute("aria-activedescendant", `gcn-line-${chosen}`)
    const top = rows[chosen].offsetTop // within the list only: the page must stay where it is
    list.scrollTop = Math.min(Math.max(list.scrollTop, top + 50 - list.clientHeight), top - 50)
  }

  function choose(line, at) {
    chosen = Math.min(Math.max(line, 0), data.lines.length - 1)
    column = at === null ? null : Math.min(Math.max(at, 0), data.lines[chosen].values.length - 1)
    draw()
    setTriggerValue("event", { key: data.lines[chosen].key, column })
  }

  list.onkeydown = (event) => {
    const moves = {
      ArrowUp: [chosen - 1, null],
      ArrowDown: [chosen + 1, null],
      Home: [0, null],
      End: [Infinity, null],
      ArrowLeft: [chosen, (column ?? 1) - 1],
      ArrowRight: [chosen, (column ?? -1) + 1],
    }
    if (!moves[event.key]) return
    event.preventDefault()
    choose(...moves[event.key])
  }
  draw()
}
