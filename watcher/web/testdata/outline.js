// Lists the page's elements with their attributes' names, which no text from outside may change.
[...document.querySelectorAll(":not(mark)")].map((element) => [element.localName, ...element.getAttributeNames()].join(" "));
