// Package launchlog adds the name of each kernel that is launched to the file in
// SPATIAL_LAUNCH_LOG, if that is set. Importing it is enough. It works on any driver.
package launchlog

import (
	"log"
	"os"

	"github.com/gorgonia-spatial/spatial/internal/device/modules"
)

func init() {
	if path := os.Getenv("SPATIAL_LAUNCH_LOG"); path != "" {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			log.Fatal(err)
		}
		names := log.New(file, "", 0)
		modules.OnFirstUse = func(kernel string) { names.Print(kernel) }
	}
}
