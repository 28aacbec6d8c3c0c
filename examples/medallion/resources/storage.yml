resources:
  schemas:
    shop:
      catalog_name: ${var.catalog}
      name: shop
      comment: A tea shop's orders and customers, from raw files to daily figures.

  volumes:
    landing:
      catalog_name: ${var.catalog}
      schema_name: ${resources.schemas.shop.name}
      name: landing
      comment: Files as the shop's systems export them.
