package battery

import "webmcp-watcher/internal/yamlfile"

// Load reads and validates a battery folder, and checks its seal over the same bytes.
// A bad file gives a *yamlfile.Error, and a seal that is missing or broken a *SealError.
func Load(dir string) (*Battery, error) {
	f, err := readFolder(dir)
	if err != nil {
		return nil, err
	}
	b, err := f.parse()
	if err != nil {
		return nil, err
	}
	sealed, err := f.checkSeal()
	if err != nil {
		return nil, err
	}
	b.Seal = hash(sealed.text(f.sealedNames()))
	// No verdict depends on the log, so one that is damaged stops the next freeze but no run.
	if log, err := f.readLog(); err == nil {
		b.LastFreeze, b.freezes = entryFor(log.Freezes, b.Seal), log.Freezes
	}
	return b, nil
}

// Read is Load without the check of the seal.
func Read(dir string) (*Battery, error) {
	f, err := readFolder(dir)
	if err != nil {
		return nil, err
	}
	return f.parse()
}

// ReadForCapture is Read with no more than a visit to the site needs: the contract and the
// driver. Cases and observations may thus name a tool that the capture is about to add.
func ReadForCapture(dir string) (*Battery, error) {
	f, err := readFolder(dir)
	if err != nil {
		return nil, err
	}
	b := &Battery{Dir: f.dir, Kit: f.kit}
	if b.Contract, err = f.parseContract(); err != nil {
		return nil, err
	}
	err = f.decode(driverFile, &b.Driver, func(v *validator) {
		b.Driver.Observe, b.Driver.Cleanup = nil, nil
		b.validateDriver(v)
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (f *folder) parse() (*Battery, error) {
	contract, err := f.parseContract()
	if err != nil {
		return nil, err
	}
	b := &Battery{Dir: f.dir, Kit: f.kit, Contract: contract}
	if err := f.decode(driverFile, &b.Driver, b.validateDriver); err != nil {
		return nil, err
	}
	if f.kit {
		err = f.parseKitCases(b)
	} else {
		err = f.decode(casesFile, &b.Cases, func(v *validator) { b.validateCases(v, ownKeys) })
	}
	if err != nil {
		return nil, err
	}
	if len(b.Driver.Cleanup) > 0 {
		// Only now is it known which names the cases save.
		if err := f.decode(driverFile, new(Driver), b.validateCleanupNames); err != nil {
			return nil, err
		}
	}
	if err := f.decode(knownFile, &b.Known, b.validateKnown); err != nil {
		return nil, err
	}
	return b, nil
}

func (f *folder) parseContract() (Contract, error) {
	if f.kit {
		return f.parseKitContract()
	}
	var c Contract
	err := f.decode(contractFile, &c, c.validate)
	return c, err
}

// decode fills a value from a file and validates it, if the folder has that file.
func (f *folder) decode(name string, into any, validate func(*validator)) error {
	file, ok := f.files[name]
	if !ok {
		return nil
	}
	doc, err := yamlfile.Decode(f.path(name), file.text, into, yamlfile.Options{})
	if err != nil {
		return err
	}
	v := validator{doc: doc}
	validate(&v)
	return v.err
}
