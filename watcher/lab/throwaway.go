package lab

import "path/filepath"

// Throwaway keeps the browsers and apps that the lab fetches and builds out of the cache, for work that tries
// many versions once. Call it before the first Build, and remove when the work is done.
func (l *Lab) Throwaway() (remove func() error, err error) {
	dir, err := l.newScratch("throwaway-")
	if err != nil {
		return nil, err
	}
	l.throwaway, l.Builds.Dir = filepath.Join(dir, "apps"), filepath.Join(dir, "chrome")
	return func() error { return removeTree(dir) }, nil
}
