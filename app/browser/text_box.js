// A box for a student's own words. It sends {text} after each pause in the typing. Until the server has that text,
// the browser's storage holds it, so that a reload or a closed tab loses nothing.

const TYPING_PAUSE_MS = 700

function textBox({ data, parentElement, setTriggerValue }) {
  const slot = `gcn-explorer draft ${data.name}`
  if (!parentElement.querySelector(".gcn-text-box")) {
    const made = element(data.lines > 1 ? "textarea" : "input", { rows: data.lines, maxLength: data.longest })
    Object.assign(made, { draft: stored(slot), storageKey: slot })
    parentElement.append(element("label", { className: "gcn-text-box" }, data.label, made))
  }
  const box = parentElement.querySelector(".gcn-text-box > *")

  function send() {
    clearTimeout(box.timer)
    if (box.draft !== null) setTriggerValue("event", { text: (box.sent = box.draft) })
  }
  function keep(draft) {
    store(slot, (box.draft = draft))
    clearTimeout(box.timer)
    box.timer = setTimeout(send, TYPING_PAUSE_MS)
  }

  box.oninput = () => keep(box.value)
  box.onblur = send
  if (box.sent === undefined) send() // a draft from before a reload
  if (box.draft === data.text && box.draft === box.sent) keep(null)
  if (box.value !== (box.draft ?? data.text)) box.value = box.draft ?? data.text
}

// What is typed in another tab of this browser shows here at once, so that a word typed here cannot replace it.
addEventListener("storage", ({ key, newValue }) => {
  for (const box of document.querySelectorAll(".gcn-text-box > *")) {
    if (box.storageKey === key && newValue !== null) Object.assign(box, { value: newValue, draft: null })
  }
})

// A frame may be denied storage.
function stored(slot) {
  try {
    return localStorage.getItem(slot)
  } catch {
    return null
  }
}

function store(slot, text) {
  try {
    if (text === null) localStorage.removeItem(slot)
    else localStorage.setItem(slot, text)
  } catch {}
}
