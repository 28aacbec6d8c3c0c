package job

import (
	"context"

	"tarn/internal/errs"
)

func (x *execution) updatePipeline(context.Context) error {
	return errs.Unsupportedf("A pipeline task")
}
