package server

import (
	"errors"
	"slices"
	"sync"
)

type workshop struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Topic     string `json:"topic"`
	Day       string `json:"day"`
	SeatsLeft int    `json:"seatsLeft"`
	Booked    int    `json:"booked"`
}

type booking struct {
	Workshop string `json:"workshop"`
	Name     string `json:"name"`
}

// programme is the week's workshops and their bookings, under the same rules as the page's.
type programme struct {
	mu        sync.Mutex
	workshops []workshop
	bookings  []booking
}

func newProgramme() *programme {
	return &programme{workshops: []workshop{
		{ID: "w-101", Title: "Sourdough from scratch", Topic: "food", Day: "Tuesday", SeatsLeft: 8},
		{ID: "w-201", Title: "Knots and splices", Topic: "boats", Day: "Wednesday", SeatsLeft: 0},
		{ID: "w-301", Title: "Carve a spoon", Topic: "wood", Day: "Friday", SeatsLeft: 6},
		{ID: "w-302", Title: "Dovetails by hand", Topic: "wood", Day: "Saturday", SeatsLeft: 4},
	}}
}

func (p *programme) search(topic string) []workshop {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.workshops), func(w workshop) bool { return topic != "" && w.Topic != topic })
}

func (p *programme) title(id string) (title string, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.find(id); w != nil {
		return w.Title, true
	}
	return "", false
}

// book takes a seat in a workshop that is known to exist.
func (p *programme) book(seat booking) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.find(seat.Workshop)
	if w.SeatsLeft == 0 {
		return errors.New("this workshop is full")
	}
	if slices.Contains(p.bookings, seat) {
		return errors.New("that person already has a seat")
	}
	p.bookings = append(p.bookings, seat)
	w.SeatsLeft--
	w.Booked++
	return nil
}

func (p *programme) find(id string) *workshop {
	for i := range p.workshops {
		if p.workshops[i].ID == id {
			return &p.workshops[i]
		}
	}
	return nil
}
