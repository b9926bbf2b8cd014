name: WebMCP watcher
description: Runs a site's frozen battery, sums it up on the job, and annotates each failure at its source line.
branding: {icon: eye, color: green}

inputs:
  config:
    description: The config file.
    default: config.yaml
  site:
    description: Run only the site with this name.
    default: ""
  browser:
    description: Another browser, as a path or one of stable, beta, dev and canary.
    default: ""
  artifact:
    description: The name under which the HTML report of a failed run is kept. Empty keeps none.
    default: watcher-report

outputs:
  report:
    description: The path of the HTML report.
    value: ${{ steps.battery.outputs.report }}

runs:
  using: composite
  steps:
    - name: Look for an installed watcher
      id: installed
      shell: bash
      run: echo "path=$(PATH="$PWD/node_modules/.bin:$PATH" command -v watcher)" >>"$GITHUB_OUTPUT"

    - if: steps.installed.outputs.path == ''
      uses: actions/setup-go@v6
      with: {go-version: stable, cache: false}

    - name: Build watcher
      if: steps.installed.outputs.path == ''
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/watcher" ./cmd/watcher

    - name: Fetch the pull request's base
      if: github.event.pull_request.base.sha != ''
      shell: bash
      env:
        WATCHER_BASE: ${{ github.event.pull_request.base.sha }}
      # Without it, the summary shows only the last freeze.
      run: git cat-file -e "$WATCHER_BASE" 2>/dev/null || git fetch --quiet --depth 1 origin "$WATCHER_BASE" || true

    - name: Run the battery
      id: battery
      shell: bash
      env:
        WATCHER_PATH: ${{ steps.installed.outputs.path }}
        WATCHER_BASE: ${{ github.event.pull_request.base.sha }}
        WATCHER_CONFIG_FILE: ${{ inputs.config }}
        WATCHER_SITE: ${{ inputs.site }}
        WATCHER_BROWSER: ${{ inputs.browser }}
      run: |
        report=$(mktemp -d "$RUNNER_TEMP/watcher-XXXXXX")/report.html
        echo "report=$report" >>"$GITHUB_OUTPUT"
        "${WATCHER_PATH:-$RUNNER_TEMP/watcher}" battery --format html --config="$WATCHER_CONFIG_FILE" \
          --site="$WATCHER_SITE" --browser="$WATCHER_BROWSER" --base="$WATCHER_BASE" >"$report"

    - if: failure() && inputs.artifact != '' && steps.battery.outputs.report != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.battery.outputs.report }}
        overwrite: true
