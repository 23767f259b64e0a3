package toolchain

var nodeMarks = []string{"package.json"}

// sharedStores are what a project's install leaves under HOME, and its tests load from there.
var sharedStores = Toolchain{
	Installs: []Install{
		{
			Variable: "PLAYWRIGHT_BROWSERS_PATH", Path: "$XDG_CACHE_HOME/ms-playwright", Writable: true,
			// Beside the browsers lie profiles, with their cookies.
			Parts: []string{"chromium*-[0-9]*", "firefox*-[0-9]*", "webkit*-[0-9]*", "ffmpeg*-[0-9]*"},
		},
		{Path: "$XDG_CACHE_HOME/ms-playwright-go", Whole: true},
		{Variable: "YARN_GLOBAL_FOLDER", Path: ".yarn/berry", Writable: true},
	},
	Caches: []Cache{
		{
			Name: "puppeteer", Variable: "PUPPETEER_CACHE_DIR", Path: ".cache/puppeteer",
			Marks: nodeMarks, Sealed: []string{"*/*-*"},
		},
		{
			Name: "cypress", Variable: "CYPRESS_CACHE_FOLDER", Path: "$XDG_CACHE_HOME/Cypress",
			Marks: nodeMarks, Sealed: []string{"*/Cypress"},
		},
		{Name: "selenium", Variable: "SE_CACHE_PATH", Path: ".cache/selenium"},
		{Name: "electron", Path: "$XDG_CACHE_HOME/electron", Marks: nodeMarks, Sealed: []string{"*.zip"}},
		{Name: "node-gyp", Path: "$XDG_CACHE_HOME/node-gyp", Marks: nodeMarks, Sealed: []string{"include"}},
		{Name: "yarn-berry", Path: "$YARN_GLOBAL_FOLDER/cache", Marks: nodeMarks, Sealed: []string{"*.zip"}},
		// Yarn's default, if XDG_DATA_HOME is set.
		{Name: "yarn-berry-xdg", Path: "$XDG_DATA_HOME/yarn/berry/cache", Marks: nodeMarks, Sealed: []string{"*.zip"}},
		{Name: "nuget", Variable: "NUGET_PACKAGES", Path: ".nuget/packages"},
	},
}
