"""This is a package so that the browser's fixture can last exactly as long as its tests."""
