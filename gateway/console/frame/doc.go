// Package frame is what the console's sections share: routing, the layout, forms,
// errors, live updates and the design system. It holds no rule. A page calls the
// operations as the person, and asks the policy what to offer with v.May and its kin.
//
// # Adding a page
//
// A section is a package with one [Section], whose routes are a [Page], an
// [Action], a [Reply] or a [Download]:
//
//	frame.Page("/held/{id}", "held", func(v *frame.Visit) (*wire.Held, error) {
//		return v.Held(v.Context(), v.PathValue("id"))
//	}),
//	frame.Action("/held/{id}/deny", func(v *frame.Visit, f denial) (frame.Done, error) {
//		_, err := v.Deny(v.Context(), v.PathValue("id"), wire.Deny{Note: f.Note})
//		return frame.Done{Notice: "Denied."}, frame.At("note", err)
//	}),
//
// The page's template is templates/held.html. It defines "title", the rest of it
// is the page, and dot is what the function returned. Every page of a section can
// use the templates in its templates/_*.html, and loads its assets/*.css and *.js.
// There is no inline style or script. The functions are listed in funcs.go: put
// whatever an agent, a tool or Polarion wrote through text, line, markdown or json.
// testdata/templates/gallery.html has the markup of every component.
//
// To appear in another section's page, see [Section.Lends].
//
// Last, give each route a row in the section's table of roles: see package consoletest.
//
// # Forms
//
// Write a plain <form method="post" action="/…">, with no token and no error
// markup. When an action fails, the page that the form was on is shown again with
// what was typed, and with the message beside the field that [At] or [Invalid]
// names, or else above the form. Passwords and fields marked data-secret are not
// filled in again. Nor are hidden fields, except one marked data-basis, which has the
// version that the form is an edit of. A form is found again by its action, or by a
// hidden field _form that has its id. See [Query] for how fields are read.
//
// # Live updates
//
// A page that calls [Visit.Watch] is fetched again when something changes, and each
// element with an id and data-live is brought up to date in place. Give the items
// of a list ids. An element with an id and data-decision="VERSION" is never changed
// to another version until the person asks to see it. What was typed or ticked stays,
// and so does an element that has left the page while someone was writing in it.
//
// # Attributes that the script acts on
//
//	data-confirm="Question?"  on a form or a button: asks first
//	data-copy="ID"            on a button: copies that element's text
//	data-select-all="NAME"    on a checkbox: ticks the form's boxes of that name
//	data-stepper              on a form: shows its data-step elements one at a time, then
//	                          the answers with its data-review element, which has the button.
//	                          A step's answer is named by data-step's value, or its legend
//	data-autosubmit           on a form: submits when a choice changes
//	data-when-typed="NAME"    on anything in a form: shown once that field has text
//	data-follow               on a scrolling log: stays at its end as it grows
//
// No form is sent twice, and Ctrl+Enter in a text area sends a form that has one
// button. The classes js-only and no-js show something only with script or without.
package frame
