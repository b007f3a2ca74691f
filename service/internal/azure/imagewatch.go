package azure

import (
	"context"
	"slices"
	"time"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// imageTTL bounds the reads for an image, however often its clusters are reconciled.
const imageTTL = time.Hour

// ImageGone reports whether, within the last hour, the cluster's region lacked an image. One that may not be read is not gone.
// The read is no part of the reconcile's read set: no list shows images, so it would keep the object from being idle.
func (c *Client) ImageGone(ctx context.Context, ref model.Image) (bool, error) {
	key := c.imageKey(ref)
	if gone, ok := c.driver.goneImages.get(key); ok && c.usable() {
		return gone, nil
	}
	image, err := c.driver.Client(c.owner, c.placement, c.observe).During(Reconcile{Routine: c.reconcile.Routine}).Image(ctx, ref)
	if err != nil && !IsRefused(err) {
		return false, err
	}
	gone := IsMissing(err) || (len(image.Regions) > 0 && !slices.Contains(image.Regions, c.placement.Location))
	c.driver.goneImages.Set(key, gone, imageTTL)
	return gone, nil
}
