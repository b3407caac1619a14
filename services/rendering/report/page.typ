// This lays out a `Document` of document.py, which comes in as JSON.
#let report = json(bytes(sys.inputs.document))
#let muted = rgb("#5d6975")
#let small(body) = text(6.5pt, muted, body)

#set document(title: report.title, date: none)
#set page(
  "a4",
  margin: (x: 14mm, top: 14mm, bottom: 16mm),
  footer: context small[#report.title #h(1fr) #counter(page).display()],
)
#set text(font: "DejaVu Sans", 8pt, rgb("#16202b"))
#set par(spacing: 9pt)
#set list(spacing: 7pt)
#show heading.where(level: 1): it => block(
  sticky: true, width: 100%, above: 14pt, below: 8pt, inset: (top: 8pt),
  stroke: (top: 0.5pt + rgb("#d5d9dd")), text(11.5pt, it.body),
)
#show heading.where(level: 2): set text(9pt)

#let card(it) = block(breakable: false, {
  set par(spacing: 5pt, leading: 4pt)
  block(below: 5pt, image(bytes(it.svg), format: "svg", width: 100%))
  if it.title != "" {
    par(text(7.5pt, rgb(it.colour), weight: "bold", it.title))
    if it.when != "" { par(small(it.when)) }
    par(text(7.5pt, it.text))
  }
})

#let cell(it) = {
  set par(leading: 2.5pt)
  text(7.5pt, weight: if it.strong { "bold" } else { "regular" }, it.text)
  if it.below != "" { linebreak(); text(6pt, muted, it.below) }
}

#text(19pt, weight: "bold", report.title)
#block(above: 9pt, text(muted, report.subtitle))

#for section in report.sections {
  heading(section.title)
  if section.lead != "" { block(sticky: true, text(muted, section.lead)) }
  for it in section.blocks {
    if it.at("title", default: "") != "" { heading(level: 2, text(rgb(it.colour), it.title)) }
    if it.kind == "paragraph" {
      par(if it.small { small(it.text) } else { it.text })
    } else if it.kind == "bullets" {
      list(..it.lines)
    } else if it.kind == "cards" {
      grid(columns: (1fr,) * it.columns, gutter: 10pt, ..it.cards.map(card))
    } else {
      set table.cell(breakable: false)
      table(
        columns: (1.9fr,) + (1fr,) * (it.header.len() - 1),
        align: (x, y) => (if x == 0 { left } else { right }) + (if y == 0 { bottom } else { top }),
        inset: (x, y) => (left: if x == 0 { 0pt } else { 7pt }, right: 0pt, y: 3pt),
        stroke: (x, y) => (bottom: 0.4pt + rgb("#e6e9ec")),
        table.header(..it.header.map(small)),
        ..it.rows.flatten().map(cell),
      )
    }
  }
}
