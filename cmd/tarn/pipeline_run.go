package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tarn/dialect/syntax"
	"tarn/internal/client"
	"tarn/metastore"
	api "tarn/openapi/pipelinesapi"
	"tarn/openapi/tarnapi"
	"tarn/openapi/workspaceapi"
	"tarn/pipeline"
)

// updateOptions are the flags of the commands that start an update.
type updateOptions struct {
	pipeline.UpdateRequest
	noWait bool
}

func (o *updateOptions) bind(flags *pflag.FlagSet) {
	flags.BoolVar(&o.FullRefresh, "full-refresh", false, "empty every table, and read all sources again")
	flags.StringSliceVar(&o.Refresh, "refresh", nil, "update only these tables")
	flags.StringSliceVar(&o.FullRefreshOf, "full-refresh-of", nil, "update only these tables, from nothing")
	flags.BoolVar(&o.ValidateOnly, "validate", false, "check every query, and write nothing")
	flags.BoolVar(&o.noWait, "no-wait", false, "print the update's id, and leave it running")
}

func (o *updateOptions) start(ctx context.Context, c console, id string) error {
	var started api.StartedPipelineUpdate
	o.Cause = "USER_ACTION"
	if err := c.Do(ctx, http.MethodPost, client.Path(client.Pipelines, id, "updates"), o.UpdateRequest, &started); err != nil {
		return err
	}
	if o.noWait {
		return c.show(started, []string{"update"}, []string{started.UpdateID})
	}
	return followUpdate(ctx, c, id, started.UpdateID)
}

func pipelineStartCommand() *cobra.Command {
	var options updateOptions
	cmd := onPipeline("start PIPELINE", "Run an update of a pipeline, and show its progress", 1, func(ctx context.Context, c console, p api.PipelineInfo, _ []string) error {
		return options.start(ctx, c, p.PipelineID)
	})
	options.bind(cmd.Flags())
	return cmd
}

// localPipeline is one whose sources are on this machine.
type localPipeline struct {
	updateOptions
	settings pipeline.Settings
	target   string
	assigned []string
}

func pipelineRunCommand() *cobra.Command {
	var p localPipeline
	cmd := clientCommand("run FILE... --target CATALOG.SCHEMA", "Run one update of the pipeline in some SQL files or folders; the next run carries on", cobra.MinimumNArgs(1), p.run)
	cmd.Example = `  tarn pipeline run medallion.sql --target shop.sales
  tarn pipeline run transformations/ --target shop.sales --set landing=/Volumes/shop/raw/in --full-refresh-of orders`
	flags := cmd.Flags()
	flags.StringVar(&p.target, "target", "", "schema of the tables whose names have none")
	flags.StringVar(&p.settings.Name, "name", "", `which pipeline this is (default: the first file's name, then "into" and the target)`)
	flags.StringArrayVar(&p.assigned, "set", nil, "NAME=VALUE, for ${NAME} or a setting (repeatable)")
	flags.BoolVar(&p.settings.Continuous, "continuous", false, "keep updating until interrupted")
	p.bind(flags)
	return cmd
}

func (p *localPipeline) run(ctx context.Context, c console, paths []string) error {
	target, err := syntax.ParseName(p.target)
	if err != nil {
		target = strings.Split(p.target, ".")
	}
	if len(target) != 2 {
		return errors.New("--target takes a catalog and a schema, as in --target shop.sales")
	}
	first, err := filepath.Abs(paths[0])
	if err != nil {
		return err
	}
	spec := &p.settings.Spec
	spec.Catalog, spec.Schema, spec.Development, spec.Configuration = target[0], target[1], true, map[string]string{}
	spec.Name = cmp.Or(spec.Name, strings.ToLower(strings.TrimSuffix(filepath.Base(first), ".sql")+" into "+target[0]+"."+target[1]))
	for _, assignment := range p.assigned {
		name, value, assigns := strings.Cut(assignment, "=")
		if spec.Configuration[name] = value; !assigns {
			return fmt.Errorf("--set takes NAME=VALUE, not %q", assignment)
		}
	}
	id, err := p.deploy(ctx, c, paths)
	if err != nil {
		return err
	}
	return p.start(ctx, c, id)
}

// deploy uploads the sources to the user's own folder, and returns the id of the user's pipeline of that name.
func (p *localPipeline) deploy(ctx context.Context, c console, paths []string) (id string, _ error) {
	files, err := readSources(paths)
	if err != nil {
		return "", err
	}
	var me tarnapi.Principal
	if err := c.Do(ctx, http.MethodGet, client.Tarn+"/me", nil, &me); err != nil {
		return "", err
	}
	all, err := listPipelines(ctx, c)
	if err != nil {
		return "", err
	}
	var present api.PipelineInfo
	if i := slices.IndexFunc(all, func(other api.PipelineInfo) bool {
		return strings.EqualFold(other.Name, p.settings.Name) && other.RunAsUserName == me.Name
	}); i >= 0 {
		present = all[i]
	}
	if present.State == pipeline.Running {
		return "", fmt.Errorf("an update of the pipeline is running; wait for it, or run: tarn pipeline stop %s", present.PipelineID)
	}
	folder := fmt.Sprintf("/Workspace/Users/%s/.pipelines/%.6x", me.Name, sha256.Sum256([]byte(strings.ToLower(p.settings.Name))))
	for _, file := range files {
		file.Path = path.Join(folder, file.Path)
		if err := c.Do(ctx, http.MethodPost, client.Workspace+"/import", file, nil); err != nil {
			return "", err
		}
		p.settings.Libraries = append(p.settings.Libraries, pipeline.Library{File: &pipeline.LibraryPath{Path: file.Path}})
	}
	if p.settings.AllowDuplicateNames = true; present.PipelineID == "" {
		var created api.CreatedPipeline
		err := c.Do(ctx, http.MethodPost, client.Pipelines, p.settings, &created)
		return created.PipelineID, err
	}
	p.settings.ID = present.PipelineID
	if spec, _ := json.Marshal(p.settings.Spec); string(spec) == string(present.Spec) { // plain data always encodes
		return present.PipelineID, nil
	}
	return present.PipelineID, c.Do(ctx, http.MethodPut, client.Path(client.Pipelines, present.PipelineID), p.settings, nil)
}

// readSources reads the files that are named, and the .sql files under the folders. Their paths start below the argument's folder.
func readSources(paths []string) (files []workspaceapi.WorkspaceImport, _ error) {
	for _, top := range paths {
		root, err := filepath.EvalSymlinks(top)
		if err != nil {
			return nil, err
		}
		err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
			switch named := name == root; {
			case err != nil:
				return err
			case entry.IsDir() && !named && strings.HasPrefix(entry.Name(), "."):
				return filepath.SkipDir
			case !entry.IsDir() && (filepath.Ext(name) == ".py" || filepath.Ext(name) == ".ipynb"):
				return fmt.Errorf("%s is Python, and a pipeline runs only SQL", name)
			case entry.IsDir() || !named && (!metastore.IsSQLFile(name) || strings.HasPrefix(entry.Name(), ".")):
				return nil
			}
			file := workspaceapi.WorkspaceImport{Format: "RAW", Overwrite: true}
			if file.Path, _ = filepath.Rel(filepath.Dir(root), name); !metastore.IsSQLFile(file.Path) { // it lies under root
				file.Path += ".sql"
			}
			if slices.ContainsFunc(files, func(other workspaceapi.WorkspaceImport) bool { return other.Path == file.Path }) {
				file.Path = path.Join(fmt.Sprint(len(files)), file.Path)
			}
			file.Content, err = os.ReadFile(name)
			files = append(files, file)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if files == nil {
		return nil, fmt.Errorf("there is no .sql file in %s", strings.Join(paths, " or "))
	}
	return files, nil
}
