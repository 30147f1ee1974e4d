(()=>{/* Generated from crates/core/src/page/js/standalone/hide-webdriver.js by `./x bundle`. Do not edit. */"use strict";let bundleResult;
function hideWebdriver(){let property=Object.getOwnPropertyDescriptor(Navigator.prototype,"webdriver");if(!navigator.webdriver||!property?.get)return;let get=new Proxy(property.get,{apply:(getter,self)=>getter.call(self)&&!1});Object.defineProperty(Navigator.prototype,"webdriver",{...property,get})}bundleResult=hideWebdriver;
return bundleResult})()
