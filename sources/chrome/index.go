package chrome

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"webmcp-watcher/sources/internal/web"
)

// index is the address of Chrome for Testing's lists of builds.
type index string

// indexEntry is one version in any of those lists.
type indexEntry struct {
	Version   string
	Downloads struct {
		Chrome []struct{ Platform, URL string }
	}
}

// listed is a build for this machine, and its zip.
type listed struct{ version, address string }

func (x index) nearest(ctx context.Context, version string) (listed, error) {
	found, err := x.exact(ctx, version)
	if errors.Is(err, ErrNotPublished) {
		found, err = x.newestOfBranch(ctx, branch(version))
	}
	if !errors.Is(err, ErrNotPublished) {
		return found, err
	}
	found, err = x.newestOfMilestone(ctx, Milestone(version))
	// Dev shares its milestone with Canary, whose builds have code that Dev has not.
	if err == nil && Compare(found.version, version) > 0 {
		return listed{}, fmt.Errorf("%w: the milestone's newest build, %s, is from a later branch", ErrNotPublished, found.version)
	}
	return found, err
}

func (x index) exact(ctx context.Context, version string) (listed, error) {
	if !versionPattern.MatchString(version) {
		return listed{}, errors.New("not a version of Chrome, such as 156.0.8078.159")
	}
	var entry indexEntry
	err := x.get(ctx, version+".json", &entry)
	switch {
	case web.Status(err) == http.StatusNotFound:
		return listed{}, ErrNotPublished
	case err != nil:
		return listed{}, err
	case entry.Version == "":
		return listed{}, errors.New("the index of Chrome for Testing names no version")
	}
	return x.download(entry, version)
}

func (x index) newestOfBranch(ctx context.Context, branch string) (listed, error) {
	var list struct{ Builds map[string]indexEntry }
	err := x.get(ctx, "latest-patch-versions-per-build-with-downloads.json", &list)
	if web.Status(err) == http.StatusNotFound {
		return listed{}, ErrNotPublished // a mirror may hold only the list of milestones
	}
	if err != nil {
		return listed{}, err
	}
	return x.download(list.Builds[branch], branch)
}

func (x index) newestOfMilestone(ctx context.Context, milestone int) (listed, error) {
	var list struct{ Milestones map[string]indexEntry }
	if err := x.get(ctx, "latest-versions-per-milestone-with-downloads.json", &list); err != nil {
		return listed{}, err
	}
	if list.Milestones == nil {
		return listed{}, errors.New("the index of Chrome for Testing lists no milestones")
	}
	return x.download(list.Milestones[strconv.Itoa(milestone)], strconv.Itoa(milestone))
}

func (x index) get(ctx context.Context, file string, into any) error {
	// The list of branches has megabytes, and only grows.
	const maxList = 32 * web.MB
	_, err := web.GetJSON(ctx, web.Request{URL: web.Join(string(x), file), Limit: maxList}, into)
	return err
}

// download picks this machine's zip from an entry, whose version must start with the numbers asked for.
func (x index) download(entry indexEntry, asked string) (listed, error) {
	for _, download := range entry.Downloads.Chrome {
		if download.Platform != platform() {
			continue
		}
		if !versionPattern.MatchString(entry.Version) || !strings.HasPrefix(entry.Version+".", asked+".") {
			return listed{}, fmt.Errorf("the index gives it the version %.40q", entry.Version)
		}
		if strings.HasPrefix(string(x), "https:") && !strings.HasPrefix(download.URL, "https:") {
			return listed{}, fmt.Errorf("the index gives a download that is not https, %s", web.Display(download.URL))
		}
		return listed{entry.Version, download.URL}, nil
	}
	return listed{}, fmt.Errorf("%w for %s", ErrNotPublished, platform())
}

// branch is the first three numbers of a version. Builds of one branch differ only by merged fixes.
func branch(version string) string { return version[:strings.LastIndex(version, ".")] }
