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

function code({ data, parentElement, setTriggerValue }) {
  const list = fillable(parentElement, "gcn-code")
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
